// Makes ops on buffers from the shared descriptions: results become trailing
// operands, and every operand declares its effect. The includer sets
// `opDialect`.

include "dialects/mhlo/MhloAttrs.td"

defvar onTensors = false;
defvar anyRank = []<HLO_Kind>;
defvar customCallExtras = (ins);

class Buffer<list<HLO_Kind> kinds, int rank = -1,
             HLO_Mask mask = HLO_Mask<kinds>>
    : Type<CPred<"::mlir::hlo::isBufferOf($_self, " # mask.cpp # ", " # rank #
                 ")">,
           !if(!ge(rank, 0), rank # "-D ", "") # "memref of " # mask.elements #
               " values",
           "::mlir::MemRefType">;

class In<list<HLO_Kind> kinds = elements, int rank = -1>
    : Arg<Buffer<kinds, rank>, "", [MemRead]>;
class Ins<list<HLO_Kind> kinds = elements, int rank = -1>
    : Arg<Variadic<Buffer<kinds, rank>>, "", [MemRead]>;
class Out<list<HLO_Kind> kinds = elements, int rank = -1>
    : Arg<Buffer<kinds, rank>, "", [MemWrite]>;
class Outs<list<HLO_Kind> kinds = elements>
    : Arg<Variadic<Buffer<kinds>>, "", [MemWrite]>;
class InOut<list<HLO_Kind> kinds = elements>
    : Arg<Buffer<kinds>, "", [MemRead, MemWrite]>;

// The fields are those of the tensor form, most of which mean nothing here.
class HLO_Op<string mnemonic, list<Trait> tensorTraits = [],
             list<Trait> traits = []>
    : Op<opDialect, mnemonic, traits # [HLO_Trait<"HasOpRules">]> {
  dag inputs = (ins);
  dag attrs = (ins);
  dag outputs = (outs);
  list<Trait> unusedTraits = tensorTraits;
  string syntax = "";
  string stablehloSyntax = "";
  bit handWrittenSyntax = false;
  bit builderInfers = false;
  list<OpBuilder> tensorBuilders = [];
  code tensorDeclarations = "";
  code tensorDefinitions = "";

  defvar named =
      !if(!eq(!size(outputs), 1), !setdagname(outputs, 0, "output"), outputs);
  let arguments = !con(inputs, !setdagop(named, ins), attrs);
}

// An op that must obey the rule of `namesake`, for the operands and results
// that the C++ expressions give.
class LikeOp<string mnemonic, string namesake, string operands, string outputs,
             list<Trait> traits = []> : Op<opDialect, mnemonic, traits> {
  let hasRegionVerifier = 1;
  let extraClassDefinition =
      "::llvm::LogicalResult $cppClass::verifyRegions() {\n"
      "  return ::mlir::hlo::verifyAs(*this, \"" # namesake # "\", " #
      operands # ", " # outputs # ");\n}\n";
}

// An effect beyond the op's buffers keeps it in place among its kind.
defvar Communicates = [MemoryEffects<[MemRead, MemWrite]>];

defvar channelId = (ins OptionalAttr<ChannelHandleAttr>:$channel_id);

class CollectiveOp<string mnemonic, string namesake, dag attrs>
    : LikeOp<mnemonic, namesake, "getInputs()", "getOutputs()",
             Communicates # [SameVariadicOperandSize]> {
  let arguments = !con(
      (ins Ins<>:$inputs, Outs<>:$outputs, HLO_DenseInts:$replica_groups,
           DefaultValuedOptionalAttr<BoolAttr, "false">:$constrain_layout),
      channelId,
      (ins DefaultValuedOptionalAttr<BoolAttr, "false">:$use_global_device_ids),
      attrs);
  let description = "As mhlo's `" # namesake # "`, with an output per input.";
}

class PermuteOp<string mnemonic, dag attrs>
    : LikeOp<mnemonic, "collective_permute", "getOperation()->getOperand(0)", "getOutput()",
             Communicates> {
  let arguments = !con((ins In<>:$operand, Out<>:$output,
                            HLO_DenseInts:$source_target_pairs),
                       channelId, attrs);
  let description = "A process that is no pair's target gets zeros.";
}
