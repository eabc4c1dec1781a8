// Replaces lowered gpu.modules by gpu.binary ops.

#include "mlir/IR/Threading.h"
#include "passes/target/rocdl/CodeObject.h"
#include "passes/target/rocdl/Lowering.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/EndianStream.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rocdl;

namespace {
struct Object {
  gpu::GPUModuleOp module;
  ROCDL::ROCDLTargetAttr target;
  /// The name of the gpu.binary, and of this object's files.
  StringAttr binary;
  std::string stem;
  std::string bytes;
};
} // namespace

static std::vector<Object> collectObjects(Operation *root) {
  std::vector<Object> objects;
  DenseMap<StringAttr, int> numChips;
  root->walk<WalkOrder::PreOrder>([&](gpu::GPUModuleOp module) {
    ArrayAttr targets = module.getTargetsAttr();
    if (targets && targets.size() == 1 &&
        isa<ROCDL::ROCDLTargetAttr>(targets[0])) {
      auto name = module->getAttrOfType<StringAttr>(kVariantOfAttr);
      if (!name)
        name = module.getSymNameAttr();
      ++numChips[name];
      objects.push_back(
          {module, cast<ROCDL::ROCDLTargetAttr>(targets[0]), name, "", ""});
    }
    return WalkResult::skip();
  });

  llvm::StringMap<int> uses;
  for (Object &object : objects) {
    object.stem = getFileStem(object.binary);
    if (numChips[object.binary] > 1)
      object.stem += "." + getFileStem(object.target.getChip());
    if (int earlier = uses[object.stem]++)
      object.stem += "." + std::to_string(earlier);
  }
  return objects;
}

static FailureOr<std::vector<Object>> compileObjects(Operation *root,
                                                     const Options &options) {
  std::vector<Object> objects = collectObjects(root);
  auto compile = [&](Object &object) -> LogicalResult {
    FailureOr<Target> target =
        Target::get(options, object.target.getChip(), object.module.getLoc(),
                    object.target);
    if (failed(target) || failed(checkTranslatable(object.module, "rocdl")))
      return failure();
    FailureOr<std::string> bytes = buildCodeObject(
        object.module, *target, {options, object.stem, object.module.getLoc()});
    if (succeeded(bytes))
      object.bytes = std::move(*bytes);
    return bytes;
  };
  auto stems = llvm::map_to_vector(objects, [](Object &o) { return o.stem; });
  if (failed(
          checkReplaceDir(options.replaceDir, stems, ".s", root->getLoc())) ||
      failed(failableParallelForEach(root->getContext(), objects, compile)))
    return failure();
  return objects;
}

/// A fat binary, in the format of Clang's offload bundler. Its first entry is
/// an empty one for the host.
static std::string bundle(ArrayRef<Object *> objects) {
  constexpr uint64_t kAlignment = 4096;
  SmallVector<std::pair<std::string, StringRef>> entries;
  entries.emplace_back("host-x86_64-unknown-linux-gnu-", "");
  for (Object *object : objects)
    entries.emplace_back(
        ("hipv4-" + kTriple + "--" + object->target.getChip()).str(),
        object->bytes);

  std::string bytes = "__CLANG_OFFLOAD_BUNDLE__";
  llvm::raw_string_ostream os(bytes);
  llvm::support::endian::Writer words(os, llvm::endianness::little);
  words.write<uint64_t>(entries.size());
  uint64_t offset = bytes.size();
  for (const auto &[id, contents] : entries)
    offset += 3 * sizeof(uint64_t) + id.size();
  for (const auto &[id, contents] : entries) {
    offset = llvm::alignTo(offset, kAlignment);
    words.write<uint64_t>({offset, contents.size(), id.size()});
    os << id;
    offset += contents.size();
  }
  for (const auto &[id, contents] : entries)
    os.write_zeros(llvm::alignTo(bytes.size(), kAlignment) - bytes.size())
        << contents;
  return bytes;
}

LogicalResult rocdl::dumpBinaries(Operation *root, const Options &options) {
  return success(options.dumpDir.empty() ||
                 succeeded(compileObjects(root, options)));
}

LogicalResult rocdl::buildBinaries(Operation *root, const Options &options) {
  FailureOr<std::vector<Object>> objects = compileObjects(root, options);
  if (failed(objects))
    return failure();
  llvm::MapVector<std::pair<Operation *, StringAttr>, SmallVector<Object *>>
      binaries;
  for (Object &object : *objects)
    binaries[{object.module->getParentOp(), object.binary}].push_back(&object);

  for (auto &[key, members] : binaries) {
    gpu::GPUModuleOp first = members.front()->module;
    OpBuilder b(first);
    SmallVector<Attribute> attrs;
    // A handler that names an object picks among separate ones.
    auto handler = dyn_cast_or_null<gpu::SelectObjectAttr>(
        first.getOffloadingHandlerAttr());
    if (options.bundle && members.size() > 1 &&
        !(handler && handler.getTarget()))
      attrs.push_back(gpu::ObjectAttr::get(members.front()->target,
                                           gpu::CompilationTarget::Fatbin,
                                           b.getStringAttr(bundle(members))));
    else
      for (Object *object : members)
        attrs.push_back(gpu::ObjectAttr::get(object->target,
                                             gpu::CompilationTarget::Binary,
                                             b.getStringAttr(object->bytes)));
    gpu::BinaryOp::create(b, first.getLoc(), key.second,
                          first.getOffloadingHandlerAttr(), attrs);
    for (Object *object : members)
      object->module.erase();
  }
  return success();
}
