// Products, convolutions, factorizations, transforms and normalization.

// In lmhlo, `dot` is another name for `dot_general`.
def DotOp : HLO_Op<"dot", [Pure]> {
  let summary = "Product of vectors and matrices";
  let description = [{
    Sums over the last dimension of `lhs` and the first of `rhs`. On buffers,
    `dot_dimension_numbers` says which, as for `dot_general`.
  }];
  let inputs = (ins In<elements>:$lhs, In<anyElements>:$rhs);
  let attrs = !con(
      !if(onTensors, (ins), (ins DotDimensionNumbersAttr:$dot_dimension_numbers)),
      (ins PrecisionConfig:$precision_config));
  let outputs = (outs Out<anyElements>:$result);
  let builderInfers = true;
  let stablehloSyntax =
      Typed<"$lhs `,` $rhs `` custom<Precision>($precision_config)">.format;
}

def DotGeneralOp : HLO_Op<"dot_general", [Pure]> {
  let summary = "Batched product over any dimensions";
  let description = [{
    Sums products over the paired contracting dimensions. The result has the
    batching dimensions, then the remaining ones of `lhs`, then those of `rhs`.
  }];
  let inputs = (ins In<elements>:$lhs, In<anyElements>:$rhs);
  let attrs = (ins DotDimensionNumbersAttr:$dot_dimension_numbers,
                   PrecisionConfig:$precision_config,
                   OptionalAttr<DotAlgorithmAttr>:$algorithm);
  let outputs = (outs Out<anyElements>:$result);
  let builderInfers = true;
  let stablehloSyntax = Typed<[{
    $lhs `,` $rhs `,` custom<DotDimensions>($dot_dimension_numbers) ``
    custom<PrecisionAndAlgorithm>($precision_config, $algorithm)
  }]>.format;
  // See bytecode/HloBytecode.cpp.
  let useCustomPropertiesEncoding = isStablehlo;
}

if onTensors then {
def EinsumOp : HLO_Op<"einsum", [Pure]> {
  let summary = "Product in Einstein notation";
  let description = [{
    `einsum_config` labels dimensions, as in `ab,bc->ac`. Labels that the result
    lacks are summed over.
  }];
  let inputs = (ins In<elements>:$lhs, In<elements>:$rhs);
  let attrs = (ins StrAttr:$einsum_config);
  let outputs = (outs Out<elements>:$result);
  let stablehloSyntax =
      Typed<"$lhs `,` $rhs `,` `config` `=` $einsum_config">.format;
}

def UnaryEinsumOp : HLO_Op<"unary_einsum", [Pure]> {
  let summary = "Sum or transposition in Einstein notation";
  let description = "An `einsum` with one operand, as in `ab->a`.";
  let inputs = (ins In<elements>:$operand);
  let attrs = (ins StrAttr:$einsum_config);
  let outputs = (outs Out<elements>:$result);
  let stablehloSyntax = Typed<"$operand `,` `config` `=` $einsum_config">.format;
}
}

def ConvolutionOp : HLO_Op<"convolution", [Pure]> {
  let summary = "Slides a kernel over an input";
  let description = [{
    `lhs` is spread by `lhs_dilation` and padded, and `rhs` is spread by
    `rhs_dilation`. Each result is the sum of products over one window and over
    the input features. A group count above 1 splits the input's features, or
    its batch, among as many parts of the kernel's output features.
  }];
  let inputs = (ins In<elements>:$lhs, In<anyElements>:$rhs);
  let attrs = ConvolutionAttrs<staticPadding>.value;
  let outputs = (outs Out<anyElements>:$result);
  let builderInfers = true;
  let assemblyFormat = convolutionSyntax;
}

def DynamicConvOp : HLO_Op<"dynamic_conv", [Pure]> {
  let summary = "Convolves with padding known at run time";
  let description = [{
    As `convolution`. The third operand has a low and a high amount for each
    spatial dimension.
  }];
  let inputs = !con((ins In<elements>:$lhs, In<anyElements>:$rhs),
                    !if(isStablehlo, (ins In<ints, 2>:$padding),
                        (ins In<elements>:$d_padding)));
  let attrs = ConvolutionAttrs<!if(isStablehlo, (ins), staticPadding)>.value;
  let outputs = (outs Out<anyElements>:$result);
  let builderInfers = true;
}

def CholeskyOp : HLO_Op<"cholesky", Computed> {
  let summary = "Factors positive definite matrices";
  let description = [{
    For each matrix in the last two dimensions, gives the triangular `L` with
    `a = L * adjoint(L)`, or without `lower` its adjoint. Only that triangle of
    `a` is read.
  }];
  let inputs = (ins In<inexact>:$a);
  let attrs = (ins DefaultValuedOptionalAttr<BoolAttr, "false">:$lower);
  let outputs = (outs Out<inexact>:$result);
  let stablehloSyntax = [{
    $a (`,` `lower` `=` $lower^)? attr-dict `:`
    custom<OneType>(type($result), type($a))
  }];
}

def TriangularSolveOp : HLO_Op<"triangular_solve", Computed> {
  let summary = "Solves triangular systems";
  let description = [{
    Finds `x` with `op(a) * x = b`, or without `left_side`, `x * op(a) = b`,
    where `transpose_a` gives `op`. Only one triangle of `a` is read, and with
    `unit_diagonal` its diagonal is taken to be ones.
  }];
  let inputs = (ins In<inexact>:$a, In<inexact>:$b);
  let attrs = !con(
      (ins BoolAttr:$left_side, BoolAttr:$lower, BoolAttr:$unit_diagonal,
           TransposeAttr:$transpose_a),
      !if(onTensors, (ins), (ins HLO_Layout:$layout_a, HLO_Layout:$layout_b,
                                 HLO_Layout:$layout_output)));
  let outputs = (outs Out<inexact>:$result);
}

def FftOp : HLO_Op<"fft", Computed> {
  let summary = "Discrete Fourier transform";
  let description = [{
    Transforms the last one to three dimensions, of sizes `fft_length`. `RFFT`
    takes floats and keeps the `n / 2 + 1` frequencies of the last dimension
    that are not redundant; `IRFFT` undoes it. The inverses divide by the length.
  }];
  let inputs = (ins In<floats # complexes>:$operand);
  let attrs = (ins FftTypeAttr:$fft_type, Ints:$fft_length);
  let outputs = (outs Out<floats # complexes>:$result);
  let stablehloSyntax = Typed<
      "$operand `,` `type` `=` $fft_type `,` `length` `=` $fft_length">.format;
}

class BatchNormOp<string mnemonic> : HLO_Op<mnemonic, Computed> {
  let attrs = (ins F32Attr:$epsilon, I64Attr:$feature_index);
}

def BatchNormInferenceOp : BatchNormOp<"batch_norm_inference"> {
  let summary = "Normalizes with given statistics";
  let description = [{
    `(operand - mean) / sqrt(variance + epsilon) * scale + offset`, with the
    vectors laid along `feature_index`.
  }];
  let inputs = (ins In<reals>:$operand, In<reals, 1>:$scale,
                    In<reals, 1>:$offset, In<reals, 1>:$mean,
                    In<reals, 1>:$variance);
  let outputs = (outs Out<reals>:$result);
}

def BatchNormTrainingOp : BatchNormOp<"batch_norm_training"> {
  let summary = "Normalizes with the batch's own statistics";
  let description = [{
    As `batch_norm_inference`, with the mean and the variance taken over all
    dimensions but `feature_index`. It gives those too.
  }];
  let inputs = (ins In<reals>:$operand, In<reals, 1>:$scale,
                    In<reals, 1>:$offset);
  let outputs = (outs Out<reals>:$output, Out<reals, 1>:$batch_mean,
                      Out<reals, 1>:$batch_var);
}

def BatchNormGradOp : BatchNormOp<"batch_norm_grad"> {
  let summary = "Gradients of `batch_norm_training`";
  let description = [{
    From the gradient of its output, gives those of its operand, scale and
    offset.
  }];
  let inputs = (ins In<reals>:$operand, In<reals, 1>:$scale, In<reals, 1>:$mean,
                    In<reals, 1>:$variance, In<reals>:$grad_output);
  let outputs = (outs Out<reals>:$grad_operand, Out<reals, 1>:$grad_scale,
                      Out<reals, 1>:$grad_offset);
}
