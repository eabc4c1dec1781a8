#include "plugins/pjrt/ForeignCall.h"

#include "dialects/stablehlo/StablehloOps.h"
#include "passes/linalg/library/ForeignCalls.h"
#include "plugins/pjrt/FfiAttributes.h"
#include "plugins/pjrt/Jaxlib.h"
#include "runtime/MemRef.h"
#include "runtime/Runtime.h"

#include <cstdarg>

namespace mlir::hlo::pjrt {
//===----------------------------------------------------------------------===//
// Calling
//===----------------------------------------------------------------------===//

/// Calls the handler of `stage`. `addresses` has one for each of `site.types`.
static Status callSite(const CallSite &site, ffi::Stage stage,
                       ffi::Context context, ArrayRef<void *> addresses) {
  SmallVector<ffi::Buffer, 8> buffers;
  for (auto [type, address] : llvm::zip_equal(site.types, addresses))
    buffers.push_back({sizeof(ffi::Buffer), nullptr, type.element->ffiCode,
                       address, std::ssize(type.shape), type.shape.data()});
  auto pointers = llvm::to_vector<8>(llvm::make_pointer_range(buffers));
  SmallVector<ffi::ValueKind, 8> kinds(buffers.size(), ffi::ValueKind::Buffer);
  int64_t operandCount = site.operandCount;

  context.state = &site.state;
  ffi::CallFrame frame = {};
  frame.ctx = &context;
  frame.stage = stage;
  frame.args = {sizeof(ffi::Args), nullptr, operandCount, kinds.data(),
                pointers.data()};
  frame.rets = {sizeof(ffi::Rets), nullptr, std::ssize(buffers) - operandCount,
                kinds.data(), pointers.data() + operandCount};
  frame.attrs = site.attributes;
  return ffi::callHandler(stage == ffi::Stage::Execute
                              ? site.handlers.execute
                              : site.handlers.instantiate,
                          frame);
}

/// The FFI packs sub-byte elements, the first into the low bits of a byte.
static std::vector<uint8_t> packElements(const ArrayType &type,
                                         const void *data) {
  unsigned width = type.element->bitWidth;
  std::vector<uint8_t> packed(type.getByteCount());
  for (size_t index = 0; index < packed.size(); ++index)
    packed[index * width / 8] |=
        (static_cast<const uint8_t *>(data)[index] & ((1 << width) - 1))
        << (index * width % 8);
  return packed;
}

static void unpackElements(const ArrayType &type, ArrayRef<uint8_t> packed,
                           void *data) {
  unsigned width = type.element->bitWidth;
  for (size_t index = 0; index < packed.size(); ++index)
    static_cast<uint8_t *>(data)[index] =
        packed[index * width / 8] >> (index * width % 8) & ((1 << width) - 1);
}

static Status executeSite(const CallSite &site, const ffi::Context &context,
                          va_list descriptors) {
  if (!site.handlers.execute)
    return createError(ErrorCode::NotFound, "no FFI handler is registered");
  SmallVector<void *, 8> addresses;
  for (const ArrayType &type : site.types)
    addresses.push_back(
        type.element->isToken()
            ? nullptr
            : va_arg(descriptors, hlo_runtime::MemRefHeader *)->aligned);
  if (site.callbackIndex)
    return runPythonCallback(context.execution, *site.callbackIndex, site.types,
                             addresses, site.operandCount);
  for (auto [operand, result] : site.aliases)
    if (size_t byteCount = site.types[operand].getByteCount())
      std::memcpy(addresses[result], addresses[operand], byteCount);

  SmallVector<void *, 8> ffiAddresses = addresses;
  SmallVector<std::vector<uint8_t>, 8> packed(site.types.size());
  for (auto [index, type] : llvm::enumerate(site.types))
    if (type.element->isSubByte()) {
      packed[index] = packElements(type, addresses[index]);
      ffiAddresses[index] = packed[index].data();
    }
  for (auto [operand, result] : site.aliases)
    ffiAddresses[operand] = ffiAddresses[result];

  Status status = callSite(site, ffi::Stage::Execute, context, ffiAddresses);
  for (size_t index = site.operandCount; index < site.types.size(); ++index)
    unpackElements(site.types[index], packed[index], addresses[index]);
  return status;
}

static void executeSiteAndRecordError(ForeignCallContext &context,
                                      int64_t siteIndex, va_list descriptors) {
  const CallSite &site = context.calls.getSite(siteIndex);
  Status status = executeSite(site, context.ffiContext, descriptors);
  if (status)
    return;
  context.error = std::move(status.error());
  context.error->message +=
      "\n" + site.location + "note: in the custom call '" + site.target + "'";
}

/// What compiled code calls, with a descriptor for each tensor of the site.
static void executeForeignCall(int64_t siteIndex, ...) {
  auto &context = *static_cast<ForeignCallContext *>(hlo_get_user_data());
  va_list descriptors;
  va_start(descriptors, siteIndex);
  executeSiteAndRecordError(context, siteIndex, descriptors);
  va_end(descriptors);
  // This jumps, so nothing here may have a destructor.
  if (context.error)
    hlo_fail("a custom call failed");
}

std::pair<std::string, const void *> getForeignCallSymbol() {
  return {("_mlir_ciface_" + kForeignCallPrefix + "*").str(),
          reinterpret_cast<const void *>(executeForeignCall)};
}

//===----------------------------------------------------------------------===//
// Collecting
//===----------------------------------------------------------------------===//

/// Such as "model.py:3:10: ", or empty. It is the innermost frame.
static std::string formatLocationPrefix(Location location) {
  auto file = location->findInstanceOf<FileLineColLoc>();
  if (!file)
    return "";
  return (file.getFilename().getValue() + ":" + Twine(file.getLine()) + ":" +
          Twine(file.getColumn()) + ": ")
      .str();
}

static LogicalResult describeSite(stablehlo::CustomCallOp call, CallSite &site,
                                  llvm::BumpPtrAllocator &allocator) {
  auto emitError = [&] {
    return call.emitError() << "custom call '" << site.target << "': ";
  };
  site.operandCount = call.getNumOperands();
  for (Type type : llvm::concat<Type>(llvm::to_vector(call.getOperandTypes()),
                                      llvm::to_vector(call.getResultTypes()))) {
    std::optional<ArrayType> arrayType = ArrayType::create(type);
    if (!arrayType || !arrayType->element->ffiCode)
      return emitError() << "an FFI handler cannot take or return " << type;
    site.types.push_back(std::move(*arrayType));
  }

  if (ArrayAttr aliases = call.getOutputOperandAliases())
    for (auto alias : aliases.getAsRange<stablehlo::OutputOperandAliasAttr>()) {
      ArrayRef<int64_t> indices = alias.getOutputTupleIndices();
      site.aliases.emplace_back(alias.getOperandIndex(),
                                site.operandCount +
                                    (indices.empty() ? 0 : indices.front()));
    }

  auto config = call->getAttrOfType<DictionaryAttr>("mhlo.backend_config");
  if (!config)
    config = dyn_cast_if_present<DictionaryAttr>(call.getBackendConfigAttr());
  if (auto index = config ? config.getAs<IntegerAttr>("index") : nullptr;
      index && isPythonCallbackTarget(site.target))
    site.callbackIndex = index.getValue().getLimitedValue();
  FailureOr<ffi::Attrs> attributes = ffi::convertAttributes(
      config ? config : DictionaryAttr::get(call.getContext()), allocator,
      emitError);
  if (failed(attributes))
    return failure();
  site.attributes = *attributes;
  return success();
}

LogicalResult ForeignCalls::collect(ModuleOp module, int deviceId) {
  llvm::StringMap<ffi::Handler_Bundle> handlersByTarget;
  WalkResult result = module.walk([&](stablehlo::CustomCallOp call) {
    StringRef target = call.getCallTargetName();
    if (isKnownCustomCallTarget(target, call.getContext()))
      return WalkResult::advance();
    auto [entry, isNew] = handlersByTarget.try_emplace(target);
    if (isNew)
      entry->second = ffi::findHandlers(target);

    // A site's index must not depend on which handlers are registered, since
    // its code may come from another process.
    CallSite &site = sites.emplace_back();
    site.target = target;
    site.location = formatLocationPrefix(call.getLoc());
    site.handlers = entry->second;
    if (!site.handlers.execute)
      return WalkResult::advance();
    if (failed(describeSite(call, site, allocator)))
      return WalkResult::interrupt();
    markForeignCall(call, sites.size() - 1);

    if (site.handlers.instantiate)
      if (Status status =
              callSite(site, ffi::Stage::Instantiate, {.deviceId = deviceId},
                       SmallVector<void *>(site.types.size()));
          !status)
        return WalkResult(call.emitError()
                          << "cannot instantiate the FFI handler '" << target
                          << "': " << status.error().message);
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}
} // namespace mlir::hlo::pjrt
