#include "dialects/vhlo/Opset.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::vhlo;

namespace {
/// Ops that got a version in StableHLO 1.`since`.0, and the fields that it
/// adds.
struct Revision {
  unsigned since;
  unsigned version;
  StringLiteral ops;
  StringLiteral addedFields = "";
};
} // namespace

/// What StableHLO has changed in its ops. All others are at version 1.
static constexpr Revision kRevisions[] = {
    {0, 2, "dynamic_conv"},
    {1, 2, "gather dynamic_gather",
     "operand_batching_dims start_indices_batching_dims"},
    {1, 2, "scatter", "input_batching_dims scatter_indices_batching_dims"},
    {4, 1, "tan"},
    // Several operands.
    {5, 2, "all_gather all_reduce all_to_all"},
    {6, 2, "dot_general",
     "lhs_precision_type rhs_precision_type accumulation_type "
     "lhs_component_count rhs_component_count num_primitive_operations "
     "allow_imprecise_accumulation"},
    {9, 2, "exponential", "result_accuracy"},
    {10, 2,
     "cbrt cosine exponential_minus_one log log_plus_one logistic rsqrt sine "
     "sqrt tan tanh",
     "result_accuracy"},
    {12, 2, "send recv", "source_target_pairs"},
    // Regions.
    {14, 2, "composite"},
    {15, 1, "async_start async_done"},
    {18, 2, "custom_call", "result_tilings"},
    {19, 1, "collective_reduce"},
    {20, 2, "collective_broadcast", "has_dynamic_root"},
    {23, 1, "exp2 log2"},
    {24, 1, "fma"},
    {26, 3, "dot_general", "block_scaling_config sparsity_config"},
};

std::optional<Record> vhlo::findRecord(OperationName op, StringRef name) {
  static constexpr StringLiteral kChannel[] = {"channel_id", "channel_type"};
  static constexpr StringLiteral kConv[] = {
      "input_batch_dimension",           "input_feature_dimension",
      "input_spatial_dimensions",        "kernel_input_feature_dimension",
      "kernel_output_feature_dimension", "kernel_spatial_dimensions",
      "output_batch_dimension",          "output_feature_dimension",
      "output_spatial_dimensions"};
  static constexpr StringLiteral kDot[] = {
      "lhs_batching_dimensions", "rhs_batching_dimensions",
      "lhs_contracting_dimensions", "rhs_contracting_dimensions"};
  static constexpr StringLiteral kDotAlgorithm[] = {
      "lhs_precision_type",          "rhs_precision_type",
      "accumulation_type",           "lhs_component_count",
      "rhs_component_count",         "num_primitive_operations",
      "allow_imprecise_accumulation"};
  static constexpr StringLiteral kGather[] = {
      "offset_dims",           "collapsed_slice_dims",
      "operand_batching_dims", "start_indices_batching_dims",
      "start_index_map",       "index_vector_dim"};
  static constexpr StringLiteral kScatter[] = {
      "update_window_dims",           "inserted_window_dims",
      "input_batching_dims",          "scatter_indices_batching_dims",
      "scatter_dims_to_operand_dims", "index_vector_dim"};

  StringRef mnemonic = op.stripDialect();
  if (name == "channel_handle") {
    bool hasType = mnemonic == "send" || mnemonic == "recv";
    return Record{Record::Channel, ArrayRef(kChannel).take_front(1 + hasType)};
  }
  if (name == "dimension_numbers")
    return mnemonic.ends_with("gather") ? Record{Record::Gather, kGather}
                                        : Record{Record::Conv, kConv};
  if (name == "dot_dimension_numbers")
    return Record{Record::Dot, kDot};
  if (name == "algorithm")
    return Record{Record::DotAlgorithm, kDotAlgorithm};
  if (name == "scatter_dimension_numbers")
    return Record{Record::Scatter, kScatter};
  return std::nullopt;
}

static SmallVector<StringRef> getFields(OperationName op) {
  SmallVector<StringRef> fields;
  for (StringAttr name : op.getAttributeNames()) {
    if (std::optional<Record> record = findRecord(op, name))
      llvm::append_range(fields, record->fields);
    else
      fields.push_back(name);
  }
  return fields;
}

OperationName vhlo::getVersionedName(OperationName target, unsigned version) {
  std::string name =
      ("vhlo." + target.stripDialect() + "_v" + Twine(version)).str();
  return OperationName(name, target.getContext());
}

DenseMap<OperationName, OpVersion>
vhlo::deriveOpVersions(MLIRContext *context) {
  llvm::StringMap<std::array<const Revision *, kNewestOpVersion>> history;
  for (const Revision &revision : kRevisions)
    for (StringRef op : llvm::split(revision.ops, ' '))
      history[op][revision.version - 1] = &revision;

  DenseMap<OperationName, OpVersion> versions;
  auto add = [&](OperationName target, unsigned number, unsigned since,
                 SmallVector<StringRef> fields) {
    // Bytecode has an op's attributes in the order of their names.
    llvm::sort(fields);
    fields.erase(llvm::unique(fields), fields.end());
    OpVersion version{target, {}, since};
    for (StringRef field : fields)
      version.fields.push_back(StringAttr::get(context, field));
    versions.try_emplace(getVersionedName(target, number), std::move(version));
  };

  // In MLIR 22, getRegisteredOperationsByDialect can miss a dialect's ops.
  for (OperationName op : context->getRegisteredOperations()) {
    if (op.getDialectNamespace() != "stablehlo")
      continue;
    auto revisions = history.lookup(op.stripDialect());
    SmallVector<StringRef> fields = getFields(op);
    for (const Revision *revision : revisions)
      if (revision)
        llvm::SplitString(revision->addedFields, fields);
    // Each version lacks the fields that the later ones add.
    for (unsigned number = kNewestOpVersion; number > 0; --number) {
      const Revision *revision = revisions[number - 1];
      if (!revision && number > 1)
        continue;
      add(op, number, revision ? revision->since : 0, fields);
      // 1.0.0 has no use for an earlier version.
      if (!revision || !revision->since)
        break;
      llvm::erase_if(fields, [&](StringRef field) {
        return llvm::is_contained(llvm::split(revision->addedFields, ' '),
                                  field);
      });
    }
  }
  add(OperationName("func.call", context), 1, 0, {"callee"});
  add(OperationName("func.func", context), 1, 0,
      {"arg_attrs", "function_type", "res_attrs", "sym_name",
       "sym_visibility"});
  return versions;
}
