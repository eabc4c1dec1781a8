#include "passes/cpu/Target.h"

#include "passes/schedule/DictionaryReader.h"
#include "passes/schedule/Scheduler.h"
#include "llvm/Support/Threading.h"
#include "llvm/Target/TargetMachine.h"

#include <unistd.h>

using namespace mlir;
using namespace mlir::hlo;
using hlo::cpu::Target;

namespace {
struct TargetProperty {
  StringLiteral name;
  int64_t Target::*field;
  int64_t min = 1, max = int64_t{1} << 40;
};
} // namespace

/// The first `kDetectedPropertyCount` are those that `detectTarget` sets.
constexpr TargetProperty kTargetProperties[] = {
    {"vector_bytes", &Target::vectorBytes, 4, 128},
    {"register_count", &Target::registerCount, 2, 256},
    {"l1_bytes", &Target::l1Bytes},
    {"l2_bytes", &Target::l2Bytes},
    {"core_count", &Target::coreCount, 1, 65536},
    {"dot_product_length", &Target::dotProductLength, 1, 2},
    {"clock_mhz", &Target::clockMegahertz},
    {"fma_latency", &Target::fmaLatency},
    {"l1_bytes_per_cycle", &Target::l1BytesPerCycle},
    {"l2_bytes_per_cycle", &Target::l2BytesPerCycle},
    {"memory_bytes_per_cycle", &Target::memoryBytesPerCycle},
    {"thread_wake_ns", &Target::threadWakeNanoseconds, 0},
    {"min_threaded_instructions", &Target::minThreadedInstructions, 0},
    {"min_tile_instructions", &Target::minTileInstructions, 0},
    {"min_unrolled_instructions", &Target::minUnrolledInstructions, 0},
    {"max_unrolled_body_size", &Target::maxUnrolledBodySize},
    {"max_panel_bytes", &Target::maxPanelBytes},
    {"block_row_bytes", &Target::blockRowBytes},
    {"max_inline_epilogue_size", &Target::maxInlineEpilogueSize, 0},
    {"min_kernel_copy_elements", &Target::minKernelCopyElements, 0},
    {"max_inlined_instructions", &Target::maxInlinedInstructions, 0}};
constexpr size_t kDetectedPropertyCount = 6;

static llvm::Expected<Target> detectTarget(const CpuOptions &options) {
  auto machine = createTargetMachine(options);
  if (!machine)
    return machine.takeError();
  Target target;
  bool isX86 = (*machine)->getTargetTriple().isX86();
  target.dotProductLength = isX86 ? 2 : 1; // pmaddwd
  if (!isX86) {
    target.registerCount = 32;
  } else if (hasX86Features(**machine, "+avx512f")) {
    target.vectorBytes = 64;
    target.registerCount = 32;
  } else if (hasX86Features(**machine, "+avx")) {
    target.vectorBytes = 32;
  }
  if (!options.triple.empty() || !options.cpu.empty())
    return target;
  // The system gives 0 for a size that it does not know.
  target.l1Bytes = std::max(target.l1Bytes, sysconf(_SC_LEVEL1_DCACHE_SIZE));
  target.l2Bytes = std::max(target.l2Bytes, sysconf(_SC_LEVEL2_CACHE_SIZE));
  target.coreCount = llvm::hardware_concurrency().compute_thread_count();
  return target;
}

/// `detectFrom` may be null.
static FailureOr<Target> readTarget(ModuleOp module,
                                    const CpuOptions *detectFrom) {
  FailureOr<kernel::TargetAttr> given = getGivenTarget(module, "cpu");
  if (failed(given))
    return failure();
  DictionaryAttr properties = *given ? given->getProperties()
                                     : DictionaryAttr::get(module.getContext());
  Target target;
  if (detectFrom &&
      !llvm::all_of(ArrayRef(kTargetProperties, kDetectedPropertyCount),
                    [&](const TargetProperty &property) {
                      return properties.contains(property.name);
                    })) {
    llvm::Expected<Target> detected = detectTarget(*detectFrom);
    if (!detected)
      return emitError(module.getLoc()) << toString(detected.takeError());
    target = *detected;
  }
  DictionaryReader reader(module.getLoc(), kTargetAttrName, properties);
  for (const auto &[name, field, min, max] : kTargetProperties)
    target.*field = reader.readInteger(name, min, max).value_or(target.*field);
  if (!llvm::isPowerOf2_64(target.vectorBytes))
    reader.emitError("vector_bytes") << "must be a power of two";
  if (failed(reader.finish()))
    return failure();
  return target;
}

FailureOr<Target> Target::get(ModuleOp module, const CpuOptions &options) {
  return readTarget(module, &options);
}

FailureOr<Target> Target::read(ModuleOp module) {
  return readTarget(module, nullptr);
}

kernel::TargetAttr Target::getAttr(MLIRContext *context) const {
  Builder b(context);
  NamedAttrList properties;
  for (const TargetProperty &property : kTargetProperties)
    properties.append(property.name,
                      b.getI64IntegerAttr(this->*property.field));
  return kernel::TargetAttr::get(context, "cpu",
                                 properties.getDictionary(context));
}
