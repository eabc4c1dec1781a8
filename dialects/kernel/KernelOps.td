#ifndef HLO_DIALECTS_KERNEL_KERNELOPS_TD
#define HLO_DIALECTS_KERNEL_KERNELOPS_TD

include "mlir/Dialect/Vector/IR/VectorAttributes.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::mlir::kernel";
  let summary = "Fused loop nests, before a target schedules them";
  let description = [{
    Fusion leaves a program as host code around `kernel.launch` ops. A launch
    says what is computed together, as scalar code in loops; how the loops map
    to vectors, threads or workgroups is left to the CPU and GPU back ends.

    Unlike a `linalg.generic`, a nest states its extents itself and may load
    from any index, so a slice, pad, reshape, gather or reduction can be fused
    into its consumer as a plain expression.
  }];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "memref::MemRefDialect",
    "vector::VectorDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
}

def Kernel_TargetAttr : AttrDef<Kernel_Dialect, "Target"> {
  let mnemonic = "target";
  let summary = "The properties of the chip that kernels are scheduled for";
  let description = [{
    A module holds it as `hlo.target`. `kind` is `"cpu"` or `"gpu"`, and the
    scheduler of that kind defines the `properties`.
  }];
  let parameters = (ins StringRefParameter<>:$kind,
                        "::mlir::DictionaryAttr":$properties);
  let assemblyFormat = "`<` $kind `,` $properties `>`";
}

def Kernel_LoopOpInterface : OpInterface<"LoopOpInterface"> {
  let cppNamespace = "::mlir::kernel";
  let description = "Nested loops that each count from zero to an extent.";
  let methods = [
    InterfaceMethod<"The extents, with kDynamic where an operand gives one.",
                    "::llvm::ArrayRef<int64_t>", "getStaticExtents">,
    InterfaceMethod<"The extents that are not constants.",
                    "::mlir::MutableOperandRange", "getDynamicExtentsMutable">,
    InterfaceMethod<"Sets the constant extents.", "void", "setStaticExtents",
                    (ins "::llvm::ArrayRef<int64_t>":$extents)>,
  ];
  let extraClassDeclaration = [{
    Block *getBody() { return &getOperation()->getRegion(0).front(); }
    Block::BlockArgListType getIvs() { return getBody()->getArguments(); }
    SmallVector<OpFoldResult> getExtents();
    /// The caller keeps the body's arguments in step.
    void setExtents(ArrayRef<OpFoldResult> extents);
  }];
}

class Kernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, traits>;

def Kernel_LaunchOp : Kernel_Op<"launch", [
    DestinationStyleOpInterface, NoTerminator, SingleBlock,
    RecursiveMemoryEffects, AutomaticAllocationScope]> {
  let summary = "Loop nests that run as one kernel";
  let description = [{
    The body holds one or more `kernel.parallel` nests, which run in order,
    after the `memref.alloca`s through which they pass values to one another.
    It uses values from outside freely.

    On tensors, each destination appears in the body as a memref, and its final
    contents are the matching result. On buffers there are no destinations: the
    body stores to the buffers themselves.

    Where there are several nests, each names in `shared` the loops that they
    have in common. A nest reads only what earlier ones wrote at the same point
    of those loops, so a back end may run all nests on one tile of them before
    going on to the next, and shrink the allocas to that tile.

    ```mlir
    %y = kernel.launch outs(%out = %empty : tensor<8x64xf32>) {
      %sums = memref.alloca() : memref<8xf32>
      kernel.parallel (%i) in (8) {
        %sum = kernel.reduce <add> %zero : f32 (%k) in (64) {
          %v = kernel.load %x[%i, %k] : tensor<8x64xf32>
          kernel.yield %v : f32
        }
        kernel.store %sum, %sums[%i] : memref<8xf32>
      } {shared = array<i64: 0>}
      kernel.parallel (%i, %j) in (8, 64) {
        %v = kernel.load %x[%i, %j] : tensor<8x64xf32>
        %sum = kernel.load %sums[%i] : memref<8xf32>
        %share = arith.divf %v, %sum : f32
        kernel.store %share, %out[%i, %j] : memref<8x64xf32>
      } {shared = array<i64: 0>}
    }
    ```
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$destinations);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins CArg<"ValueRange", "{}">:$destinations)>];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() {
      return getDestinationsMutable();
    }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

class Kernel_LoopOp<string mnemonic, list<Trait> traits>
    : Kernel_Op<mnemonic, traits # [
        Kernel_LoopOpInterface, SingleBlock, RecursiveMemoryEffects]> {
  dag extents = (ins Variadic<Index>:$dynamic_extents,
                     DenseI64ArrayAttr:$static_extents);
  string loopFormat = [{
    custom<Loops>($dynamic_extents, $static_extents, $region) attr-dict
  }];
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let hasVerifier = 1;
}

def Kernel_ParallelOp : Kernel_LoopOp<"parallel", [NoTerminator]> {
  let summary = "Loops whose iterations are independent";
  let description = [{
    No iteration touches an element that another one stores to. With no loops
    the body runs once. `shared` lists positions among these loops; the n-th
    entries of all the nests of a launch name the same loop.
  }];
  let arguments = !con(extents, (ins OptionalAttr<DenseI64ArrayAttr>:$shared));
  let builders = [OpBuilder<(ins "ArrayRef<OpFoldResult>":$extents)>];
  let assemblyFormat = loopFormat;
}

def Kernel_SequenceOp : Kernel_LoopOp<"sequence", [NoTerminator]> {
  let summary = "Loops that run in order";
  let description = [{
    Iterations run in row-major order and may depend on one another, through
    just one of memory (a scatter), `kernel.prefix` (a scan) and `kernel.sort`.
  }];
  let arguments = extents;
  let builders = [OpBuilder<(ins "ArrayRef<OpFoldResult>":$extents)>];
  let assemblyFormat = loopFormat;
}

def Kernel_ReduceOp : Kernel_LoopOp<"reduce", [
    AllTypesMatch<["init", "result"]>]> {
  let summary = "Combines a value over loops, in any order";
  let description = [{
    The result is `init` combined once with what each iteration yields. A sum of
    products of loads is a dot or a convolution.
  }];
  let arguments = !con((ins Vector_CombiningKindAttr:$kind,
                            AnyTypeOf<[AnySignlessInteger, AnyFloat]>:$init),
                       extents);
  let results = (outs AnyType:$result);
  let builders = [OpBuilder<(ins "vector::CombiningKind":$kind, "Value":$init,
                                 "ArrayRef<OpFoldResult>":$extents)>];
  let extraClassDeclaration = [{
    Value getYielded() { return getBody()->back().getOperand(0); }
  }];
  let assemblyFormat = "$kind $init `:` type($init)" # loopFormat;
}

def Kernel_YieldOp : Kernel_Op<"yield", [
    Pure, Terminator, ParentOneOf<["ReduceOp", "SortOp"]>]> {
  let summary = "Gives a reduction its next value, or a sort its verdict";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Kernel_PrefixOp : Kernel_Op<"prefix", [
    NoMemoryEffect, HasParent<"SequenceOp">,
    AllTypesMatch<["value", "result"]>]> {
  let summary = "Combines a value with those of all earlier iterations";
  let arguments = (ins Vector_CombiningKindAttr:$kind,
                       AnyTypeOf<[AnySignlessInteger, AnyFloat]>:$value);
  let results = (outs AnyType:$result);
  let builders = [OpBuilder<(ins "vector::CombiningKind":$kind, "Value":$value),
    [{ build($_builder, $_state, value.getType(), kind, value); }]>];
  let assemblyFormat = "$kind $value attr-dict `:` type($value)";
}

def Kernel_SortOp : Kernel_Op<"sort", [
    HasParent<"SequenceOp">, RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Gives the n-th iteration the n-th of all iterations' items";
  let description = [{
    The operands are an iteration's item. The body takes the parts of one item
    and then those of another, and yields whether the first goes before the
    second. Ties fall in any order. The results are a permutation of the items
    whatever the body yields. Only the GPU targets have this op.

    `first` promises that only so many iterations store anything. With
    `bitonic`, only the last merge of the sorting network runs, which sorts
    items that fall and then rise.

    ```mlir
    kernel.sequence (%i) in (100) {
      %v = kernel.load %x[%i] : memref<100xi32>
      %sorted = kernel.sort %v : i32 {
      ^bb0(%a: i32, %b: i32):
        %less = arith.cmpi slt, %a, %b : i32
        kernel.yield %less : i1
      }
      kernel.store %sorted, %y[%i] : memref<100xi32>
    }
    ```
  }];
  let arguments = (ins
    Variadic<AnyTypeOf<[AnySignlessInteger, Index, AnyFloat, AnyComplex]>>:$item,
    OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$first,
    UnitAttr:$bitonic);
  let results = (outs Variadic<AnyType>:$sorted);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "ValueRange":$item)>];
  let extraClassDeclaration = [{
    Value getYielded() { return getBody()->back().getOperand(0); }
  }];
  let assemblyFormat = [{
    $item (`first` $first^)? (`bitonic` $bitonic^)? `:` type($sorted)
    `` custom<SameTypes>(ref(type($sorted)), type($item)) $region attr-dict
  }];
  let hasVerifier = 1;
}

class Kernel_HoldsElementOf<string value> : TypesMatchWith<
    "has the element type of its buffer", "buffer", value,
    "::mlir::getElementTypeOrSelf($_self)">;

def Kernel_LoadOp : Kernel_Op<"load", [
    Kernel_HoldsElementOf<"result">,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Reads one element of a tensor or buffer";
  let description = [{
    The index is an affine function of any `index` values, loaded ones too. It
    is in bounds whenever the op runs.
  }];
  let arguments = (ins AnyTypeOf<[AnyRankedTensor, AnyMemRef]>:$buffer,
                       AffineMapAttr:$map, Variadic<Index>:$indices);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $buffer `` custom<Subscripts>($map, $indices) attr-dict `:` type($buffer)
  }];
  let hasVerifier = 1;
}

def Kernel_StoreOp : Kernel_Op<"store", [Kernel_HoldsElementOf<"value">]> {
  let summary = "Writes one element of a buffer";
  let description = "The index is as for `kernel.load`.";
  let arguments = (ins AnyType:$value, Arg<AnyMemRef, "", [MemWrite]>:$buffer,
                       AffineMapAttr:$map, Variadic<Index>:$indices);
  let assemblyFormat = [{
    $value `,` $buffer `` custom<Subscripts>($map, $indices) attr-dict `:`
    type($buffer)
  }];
  let hasVerifier = 1;
}

#endif // HLO_DIALECTS_KERNEL_KERNELOPS_TD
