#ifndef HLO_DIALECTS_SDY_SDYOPS_TD
#define HLO_DIALECTS_SDY_SDYOPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Sdy_Dialect : Dialect {
  let name = "sdy";
  let cppNamespace = "::mlir::sdy";
  let summary = "Shardy's sharding annotations, as JAX exports them";
  let description = [{
    Says how tensors would be spread over a mesh of devices. The annotations
    do not change what a program computes, so on one device they are read,
    printed, and removed by `sdy-drop-shardings`.
  }];
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
    void registerAttributes();
    void registerBytecodeReader();
  }];
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

class Sdy_Attr<string name, string keyword> : AttrDef<Sdy_Dialect, name> {
  let mnemonic = keyword;
}

def Sdy_MeshAxis : Sdy_Attr<"MeshAxis", "mesh_axis"> {
  let summary = "A named axis of a mesh and the number of devices along it";
  let parameters = (ins StringRefParameter<>:$name, "int64_t":$size);
  let assemblyFormat = "`` $name `` `=` `` $size";
}

def Sdy_Mesh : Sdy_Attr<"Mesh", "mesh"> {
  let summary = "A grid of devices, in their natural order unless listed";
  let parameters = (ins OptionalArrayRefParameter<"MeshAxisAttr">:$axes,
                        OptionalArrayRefParameter<"int64_t">:$device_ids);
  let assemblyFormat = [{
    `<` `[` (`]`) : ($axes^ `]`)?
    (`,` `device_ids` `` `=` `` `[` $device_ids^ `]`)? `>`
  }];
}

def Sdy_AxisRef : Sdy_Attr<"AxisRef", "axis_ref"> {
  let summary = "A mesh axis, or the factor `size` of it after `pre_size`";
  let parameters = (ins StringRefParameter<>:$name,
                        DefaultValuedParameter<"int64_t", "0">:$pre_size,
                        DefaultValuedParameter<"int64_t", "0">:$size);
  let assemblyFormat = "`` $name (`` `:` `` `(` $pre_size^ `)` `` $size)?";
  let genVerifyDecl = 1;
}

def Sdy_DimensionSharding
    : Sdy_Attr<"DimensionSharding", "dimension_sharding"> {
  let summary = "The axes that split a dimension; `?` allows more";
  let parameters = (ins ArrayRefParameter<"AxisRefAttr">:$axes,
                        "bool":$is_closed, "std::optional<int64_t>":$priority);
  let hasCustomAssemblyFormat = 1;
}

def Sdy_TensorSharding : Sdy_Attr<"TensorSharding", "sharding"> {
  let summary = "How each dimension of a tensor is split over a mesh";
  let parameters = (ins
    "::mlir::Attribute":$mesh_or_ref,
    OptionalArrayRefParameter<"DimensionShardingAttr">:$dim_shardings,
    OptionalArrayRefParameter<"AxisRefAttr">:$replicated_axes,
    OptionalArrayRefParameter<"AxisRefAttr">:$unreduced_axes);
  let assemblyFormat = [{
    `<` custom<MeshOrRef>($mesh_or_ref) `,` ` ` `[` (`]`) : ($dim_shardings^ `]`)?
    `` custom<AxisSets>($replicated_axes, $unreduced_axes) `>`
  }];
}

def Sdy_TensorShardingPerValue
    : Sdy_Attr<"TensorShardingPerValue", "sharding_per_value"> {
  let summary = "A sharding for each operand or each result of an op";
  let parameters = (ins
    OptionalArrayRefParameter<"TensorShardingAttr">:$shardings);
  let assemblyFormat = "`<` `[` (`]`) : ($shardings^ `]`)? `>`";
}

def Sdy_ManualAxes : Sdy_Attr<"ManualAxes", "manual_axes"> {
  let summary = "The axes along which a region sees only its own shard";
  let parameters = (ins OptionalArrayRefParameter<"::mlir::StringAttr">:$value);
  let assemblyFormat = "`{` (`}`) : (`` $value^ `` `}`)?";
}

def Sdy_AxisRefList : Sdy_Attr<"AxisRefList", "axis_ref_list"> {
  let summary = "The axes along which a collective acts";
  let parameters = (ins OptionalArrayRefParameter<"AxisRefAttr">:$value);
  let assemblyFormat = "`{` (`}`) : (`` $value^ `` `}`)?";
}

def Sdy_ListOfAxisRefLists
    : Sdy_Attr<"ListOfAxisRefLists", "list_of_axis_ref_lists"> {
  let summary = "The axes along which a collective acts, for each dimension";
  let parameters = (ins OptionalArrayRefParameter<"AxisRefListAttr">:$value);
  let assemblyFormat = "`[` (`]`) : (`` $value^ `` `]`)?";
}

def Sdy_AllToAllParam : Sdy_Attr<"AllToAllParam", "all_to_all_param"> {
  let summary = "Axes that move from one dimension to another";
  let parameters = (ins "AxisRefListAttr":$axes, "int64_t":$src_dim,
                        "int64_t":$tgt_dim);
  let assemblyFormat = "`` $axes `` `:` $src_dim `` `->` `` $tgt_dim";
}

def Sdy_AllToAllParamList
    : Sdy_Attr<"AllToAllParamList", "all_to_all_param_list"> {
  let summary = "The moves of an all-to-all";
  let parameters = (ins ArrayRefParameter<"AllToAllParamAttr">:$value);
  let assemblyFormat = "`[` `` $value `` `]`";
}

def Sdy_OpShardingRule : Sdy_Attr<"OpShardingRule", "op_sharding_rule"> {
  let summary = "Which dimensions of an op's operands and results correspond";
  let description = [{
    Written like an einsum: `([i, j])->([ij]) {i=2, j=4}`. A mapping holds, for
    each tensor and each of its dimensions, the array of factor numbers.
    `factor_kinds` lists the factors that are reduced, replicated, permuted and
    blocked.
  }];
  let parameters = (ins
    ArrayRefParameter<"int64_t">:$factor_sizes,
    ArrayRefParameter<"::mlir::ArrayAttr">:$operand_mappings,
    ArrayRefParameter<"::mlir::ArrayAttr">:$result_mappings,
    ArrayRefParameter<"::mlir::DenseI64ArrayAttr">:$factor_kinds,
    "bool":$is_custom_rule);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Sdy_PropagationDirection : I32EnumAttr<"PropagationDirection",
    "the way that shardings may spread", [
  I32EnumAttrCase<"NONE", 0>, I32EnumAttrCase<"FORWARD", 1>,
  I32EnumAttrCase<"BACKWARD", 2>, I32EnumAttrCase<"BOTH", 3>]> {
  let cppNamespace = "::mlir::sdy";
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

class Sdy_Op<string mnemonic, list<Trait> traits = []>
    : Op<Sdy_Dialect, mnemonic, traits>;

def MeshOp : Sdy_Op<"mesh", [Symbol, HasParent<"ModuleOp">]> {
  let summary = "Names a mesh";
  let arguments = (ins SymbolNameAttr:$sym_name, Sdy_Mesh:$mesh);
  let assemblyFormat = "$sym_name `=` $mesh attr-dict";
}

class Sdy_ShardedOp<string mnemonic>
    : Sdy_Op<mnemonic, [SameOperandsAndResultType]> {
  let arguments = (ins AnyType:$input, Sdy_TensorSharding:$sharding);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$input $sharding attr-dict `:` type($result)";
}

def ShardingConstraintOp : Sdy_ShardedOp<"sharding_constraint"> {
  let summary = "Yields its input, and asks that it be sharded as given";
}

def ReshardOp : Sdy_ShardedOp<"reshard"> {
  let summary = "Yields its input, moved to the given sharding";
}

def ConstantOp : Sdy_Op<"constant", [Pure]> {
  let summary = "A literal tensor, of which each use may have its own sharding";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyStaticShapeTensor:$output);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def DataFlowEdgeOp : Sdy_Op<"data_flow_edge", [SameOperandsAndResultType]> {
  let summary = "Yields its input, which enters or leaves a region";
  let arguments = (ins AnyType:$input,
                       OptionalAttr<Sdy_TensorSharding>:$sharding);
  let results = (outs AnyType:$result);
  let assemblyFormat =
      "$input (`sharding` `` `=` `` $sharding^)? attr-dict `:` type($result)";
}

// A collective changes only where the shards of its input are. `syntax` is that
// of its `attributes`.
class Sdy_CollectiveOp<string mnemonic, string effect, dag attributes = (ins),
                       string syntax = "">
    : Sdy_Op<mnemonic, [SameOperandsAndResultType]> {
  let summary = "Yields its input, " # effect;
  let arguments = !con((ins AnyTensor:$input), attributes,
                       (ins Sdy_TensorSharding:$out_sharding));
  let results = (outs AnyTensor:$result);
  let assemblyFormat = syntax # [{
    $input `out_sharding` `` `=` `` $out_sharding attr-dict `:` type($result)
  }];
}

def AllGatherOp : Sdy_CollectiveOp<"all_gather", "gathered along axes",
    (ins Sdy_ListOfAxisRefLists:$gathering_axes),
    "$gathering_axes">;

def AllSliceOp : Sdy_CollectiveOp<"all_slice", "split along axes",
    (ins Sdy_ListOfAxisRefLists:$slicing_axes),
    "$slicing_axes">;

def AllReduceOp : Sdy_CollectiveOp<"all_reduce", "summed along axes",
    (ins Sdy_AxisRefList:$reduction_axes), "$reduction_axes">;

def ReduceScatterOp
    : Sdy_CollectiveOp<"reduce_scatter", "summed and split along axes",
    (ins Sdy_ListOfAxisRefLists:$reduce_scatter_axes),
    "$reduce_scatter_axes">;

def AllToAllOp
    : Sdy_CollectiveOp<"all_to_all", "with axes moved to other dimensions",
    (ins Sdy_AllToAllParamList:$params), "$params">;

def CollectivePermuteOp
    : Sdy_CollectiveOp<"collective_permute", "on other devices">;

def PropagationBarrierOp
    : Sdy_Op<"propagation_barrier", [Pure, SameOperandsAndResultType]> {
  let summary = "Yields its input, and lets shardings spread one way at most";
  let arguments = (ins AnyRankedTensor:$input,
                       Sdy_PropagationDirection:$allowed_direction);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $input `allowed_direction` `` `=` `` $allowed_direction attr-dict
    `:` type($input)
  }];
}

def ShardingGroupOp : Sdy_Op<"sharding_group"> {
  let summary = "Asks that all tensors of a group be sharded alike";
  let arguments = (ins AnyRankedTensor:$input, I64Attr:$group_id);
  let assemblyFormat =
      "$input `group_id` `` `=` `` $group_id attr-dict `:` type($input)";
}

class Sdy_RegionOp<string mnemonic> : Sdy_Op<mnemonic, [
    RecursiveMemoryEffects, IsolatedFromAbove, SingleBlock]> {
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$body);
  let hasRegionVerifier = 1;
}

def ManualComputationOp : Sdy_RegionOp<"manual_computation"> {
  let summary = "Runs its body on each device's own shard of the operands";
  let arguments = (ins Variadic<AnyType>:$tensors,
                       Sdy_TensorShardingPerValue:$in_shardings,
                       Sdy_TensorShardingPerValue:$out_shardings,
                       Sdy_ManualAxes:$manual_axes);
  let assemblyFormat = [{
    `(` $tensors `)` `in_shardings` `` `=` `` custom<Shardings>($in_shardings)
    `out_shardings` `` `=` `` custom<Shardings>($out_shardings)
    `manual_axes` `` `=` `` $manual_axes custom<Body>($body) attr-dict
    `:` functional-type($tensors, results)
  }];
}

def NamedComputationOp : Sdy_RegionOp<"named_computation"> {
  let summary = "Runs its body, which stands for a call to `name`";
  let arguments = (ins StrAttr:$name, Variadic<AnyType>:$tensors,
                       OptionalAttr<Sdy_TensorShardingPerValue>:$in_shardings,
                       OptionalAttr<Sdy_TensorShardingPerValue>:$out_shardings);
  let assemblyFormat = [{
    `<` $name `>` `` `(` $tensors `)`
    (`in_shardings` `` `=` `` custom<Shardings>($in_shardings)^)?
    (`out_shardings` `` `=` `` custom<Shardings>($out_shardings)^)?
    custom<Body>($body) attr-dict `:` functional-type($tensors, results)
  }];
}

def ReturnOp : Sdy_Op<"return", [Pure, Terminator]> {
  let summary = "Gives the results of the enclosing computation";
  let arguments = (ins Variadic<AnyType>:$results);
  let assemblyFormat = "attr-dict ($results^ `:` type($results))?";
}

#endif // HLO_DIALECTS_SDY_SDYOPS_TD
