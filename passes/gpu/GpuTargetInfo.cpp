#include "passes/gpu/GpuTargetInfo.h"

#include "passes/schedule/DictionaryReader.h"
#include "passes/schedule/Scheduler.h"
#include "passes/target/nvvm/Chip.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

//===----------------------------------------------------------------------===//
// Chips
//===----------------------------------------------------------------------===//

namespace {
/// The figures of the largest product that is made of a chip.
struct NvidiaProduct {
  unsigned version;
  int64_t computeUnits, gigabytesPerSecond, megahertz;
};
struct AmdProduct {
  StringRef chip;
  int64_t gigabytesPerSecond, megahertz, chiplets = 1;
};

struct IntegerProperty {
  StringRef name;
  int64_t GpuTargetInfo::*member;
  int64_t min, max;
};
/// It can be turned off, but not on.
struct FeatureProperty {
  StringRef name;
  bool GpuTargetInfo::*member;
  /// The targets that lack it.
  StringRef unsupportedTargets;
};
} // namespace

static constexpr NvidiaProduct kNvidiaProducts[] = {
    {75, 72, 672, 1770},    {80, 108, 2039, 1410}, {86, 84, 1008, 1860},
    {87, 16, 205, 1300},    {89, 142, 960, 2505},  {90, 132, 3350, 1980},
    {100, 148, 8000, 1965}, {120, 188, 1792, 2617}};

static constexpr AmdProduct kAmdProducts[] = {
    {"gfx90a", 1638, 1700},    {"gfx942", 5300, 2100, 8},
    {"gfx950", 8000, 2400, 8}, {"gfx1100", 960, 2500},
    {"gfx1101", 624, 2430},    {"gfx1102", 288, 2655},
    {"gfx1200", 320, 3130},    {"gfx1201", 640, 2970}};

static GpuTargetInfo getVulkanInfo() {
  // What every device has. Drivers join adjacent accesses themselves.
  GpuTargetInfo gpu;
  gpu.maxThreads = 128;
  gpu.defaultSharedBytes = gpu.contractionSharedBytes = 16 << 10;
  // What desktop devices have.
  gpu.sharedBytes = 32 << 10;
  gpu.hasVectorAccesses = false;
  // Mesa's lavapipe silently leaves a shader's loops after 65535 steps.
  gpu.maxLoopSteps = 32768;
  return gpu;
}

static SmallVector<StringRef> listNvidiaInstructions(StringRef name,
                                                     unsigned version) {
  SmallVector<StringRef> names;
  if (name == "sm_90a")
    names = {"wgmma.f16",  "wgmma.bf16", "wgmma.tf32",
             "wgmma.e4m3", "wgmma.e5m2", "wgmma.s8"};
  if (version >= 90)
    names.push_back("mma.m16n8k4.f64");
  if (version >= 80)
    names.append({kMmaF16, kMmaBF16, "mma.m16n8k8.tf32", "mma.m16n8k32.s8",
                  "mma.m8n8k4.f64"});
  // Hopper converts the operands of these to f16.
  if (version == 89 || version >= 100)
    names.append({"mma.m16n8k32.e4m3", "mma.m16n8k32.e5m2"});
  return names;
}

static GpuTargetInfo getNvidiaInfo(StringRef name, unsigned version) {
  GpuTargetInfo gpu;
  gpu.subgroupSize = nvvm::kWarpSize;
  gpu.sharedBytes = gpu.defaultSharedBytes = gpu.staticSharedBytes =
      nvvm::kMaxStaticSharedBytes;
  gpu.registers = 255;
  gpu.computeUnits = 128;
  gpu.hasAsyncCopies = version >= 80;
  gpu.hasTensorCopies = name == "sm_90a";
  gpu.matrixInstructions = listNvidiaInstructions(name, version);
  if (const nvvm::Chip *chip = nvvm::findChip(name)) {
    gpu.sharedBytes = gpu.contractionSharedBytes = chip->sharedKibibytes << 10;
    for (const nvvm::Chip &later : nvvm::kChips)
      if (!chip->isSpecific() && later.version > chip->version)
        gpu.contractionSharedBytes = std::min<int64_t>(
            gpu.contractionSharedBytes, later.sharedKibibytes << 10);
  }
  for (const NvidiaProduct &chip : kNvidiaProducts) {
    if (chip.version != version)
      continue;
    gpu.computeUnits = chip.computeUnits;
    gpu.gigabytesPerSecond = chip.gigabytesPerSecond;
    gpu.megahertz = chip.megahertz;
  }
  return gpu;
}

static GpuTargetInfo getAmdInfo(const rocdl::Chip &chip,
                                unsigned subgroupSize) {
  constexpr int64_t kSimdsPerWorkgroup = 4;
  GpuTargetInfo gpu;
  gpu.subgroupSize = subgroupSize ? subgroupSize : chip.waveSize;
  gpu.sharedBytes = chip.workgroupMemoryBytes;
  gpu.registers = chip.isRDNA() ? 256 : chip.vectorRegisters;
  gpu.registerFile = kSimdsPerWorkgroup * chip.vectorRegisters * chip.waveSize;
  gpu.computeUnits = chip.computeUnits;
  gpu.sharedBanks = chip.ldsBanks;
  gpu.hasBufferLoads = true;
  for (const AmdProduct &product : kAmdProducts) {
    if (product.chip != StringRef(chip.name))
      continue;
    gpu.gigabytesPerSecond = product.gigabytesPerSecond;
    gpu.megahertz = product.megahertz;
    gpu.chiplets = product.chiplets;
  }
  if (gpu.subgroupSize != chip.waveSize)
    return gpu;
  gpu.matrixChip = &chip;
  for (const rocdl::MatrixInstruction &instruction : chip.matrixInstructions)
    gpu.matrixInstructions.push_back(instruction.intrinsic);
  return gpu;
}

static std::optional<GpuTargetInfo> getChipInfo(StringRef name,
                                                unsigned subgroupSize) {
  if (name == "vulkan")
    return getVulkanInfo();
  unsigned version;
  if (StringRef rest = name;
      rest.consume_front("sm_") && !rest.consumeInteger(10, version))
    return getNvidiaInfo(name, version);
  if (const rocdl::Chip *chip = rocdl::findChip(name))
    return getAmdInfo(*chip, subgroupSize);
  return std::nullopt;
}

static const void *getInstructionTable(const GpuTargetInfo &gpu) {
  return gpu.matrixChip ? gpu.matrixChip->matrixInstructions.data() : nullptr;
}

//===----------------------------------------------------------------------===//
// The attribute
//===----------------------------------------------------------------------===//

static constexpr IntegerProperty kIntegerProperties[] = {
    {"subgroup_size", &GpuTargetInfo::subgroupSize, 1, 64},
    {"max_threads", &GpuTargetInfo::maxThreads, 64, 1024},
    {"shared_memory", &GpuTargetInfo::sharedBytes, 16 << 10, 1 << 24},
    {"default_shared_memory", &GpuTargetInfo::defaultSharedBytes, 16 << 10,
     1 << 24},
    {"contraction_shared_memory", &GpuTargetInfo::contractionSharedBytes,
     16 << 10, 1 << 24},
    {"static_shared_memory", &GpuTargetInfo::staticSharedBytes, 0, 1 << 24},
    {"shared_memory_banks", &GpuTargetInfo::sharedBanks, 16, 128},
    {"registers", &GpuTargetInfo::registers, 64, 1024},
    {"register_file", &GpuTargetInfo::registerFile, 1 << 14, 1 << 24},
    {"compute_units", &GpuTargetInfo::computeUnits, 1, 1 << 16},
    {"chiplets", &GpuTargetInfo::chiplets, 1, 64},
    {"bandwidth_gb_per_s", &GpuTargetInfo::gigabytesPerSecond, 1, 1 << 20},
    {"clock_mhz", &GpuTargetInfo::megahertz, 1, 1 << 20},
    {"max_loop_steps", &GpuTargetInfo::maxLoopSteps, 1024, INT64_MAX}};

static constexpr FeatureProperty kFeatureProperties[] = {
    {"async_copies", &GpuTargetInfo::hasAsyncCopies,
     "chips before sm_80, and for other vendors"},
    {"tensor_copies", &GpuTargetInfo::hasTensorCopies, "all chips but sm_90a"},
    {"buffer_loads", &GpuTargetInfo::hasBufferLoads, "all vendors but AMD"},
    {"vector_accesses", &GpuTargetInfo::hasVectorAccesses, "Vulkan"}};

/// The code is still compiled for the chip, so the list can only be shortened.
static void readMatrixInstructions(DictionaryReader &reader,
                                   GpuTargetInfo &gpu) {
  constexpr StringRef kKey = "matrix_instructions";
  Attribute attribute = reader.readAttribute(kKey);
  if (!attribute)
    return;
  auto names = dyn_cast<ArrayAttr>(attribute);
  if (names && llvm::all_of(names, [&](Attribute name) {
        auto text = dyn_cast<StringAttr>(name);
        return text && llvm::is_contained(gpu.matrixInstructions, text);
      })) {
    gpu.matrixInstructions =
        llvm::to_vector(names.getAsValueRange<StringAttr>());
    return;
  }
  reader.emitError(kKey) << "must list strings among those of the chip, ["
                         << llvm::join(gpu.matrixInstructions, ", ")
                         << "]; if the IR was made for another chip, remove "
                         << kTargetAttrName;
}

static LogicalResult readProperties(Location loc, DictionaryAttr properties,
                                    GpuTargetInfo &gpu) {
  DictionaryReader reader(loc, kTargetAttrName, properties);
  const GpuTargetInfo chip = gpu;
  for (const IntegerProperty &property : kIntegerProperties)
    if (auto value =
            reader.readInteger(property.name, property.min, property.max))
      gpu.*property.member = *value;
  if (!llvm::isPowerOf2_64(gpu.subgroupSize) ||
      gpu.subgroupSize > chip.subgroupSize)
    reader.emitError("subgroup_size")
        << "must be a power of two of at most " << chip.subgroupSize
        << ", the chip's own";
  if (!llvm::isPowerOf2_64(gpu.maxThreads))
    reader.emitError("max_threads") << "must be a power of two";
  if (!llvm::isPowerOf2_64(gpu.sharedBanks))
    reader.emitError("shared_memory_banks") << "must be a power of two";
  for (const auto &[name, member, unsupportedTargets] : kFeatureProperties) {
    gpu.*member = reader.readBool(name).value_or(gpu.*member);
    if (gpu.*member && !(chip.*member))
      reader.emitError(name) << "must be false for " << unsupportedTargets;
  }
  readMatrixInstructions(reader, gpu);
  return reader.finish();
}

void simt::setTargetInfo(ModuleOp module, const GpuTargetInfo &gpu) {
  Builder b(module.getContext());
  NamedAttrList properties;
  for (const IntegerProperty &property : kIntegerProperties)
    if (gpu.*property.member != INT64_MAX)
      properties.append(property.name,
                        b.getI64IntegerAttr(gpu.*property.member));
  for (const FeatureProperty &feature : kFeatureProperties)
    properties.append(feature.name, b.getBoolAttr(gpu.*feature.member));
  properties.append("matrix_instructions",
                    b.getStrArrayAttr(gpu.matrixInstructions));
  module->setAttr(
      kTargetAttrName,
      kernel::TargetAttr::get(b.getContext(), "gpu",
                              properties.getDictionary(b.getContext())));
}

FailureOr<GpuTargetInfo> simt::getTargetInfo(ModuleOp module,
                                             ArrayRef<std::string> chips,
                                             unsigned subgroupSize,
                                             unsigned maxThreads) {
  Location loc = module.getLoc();
  if (chips.empty())
    return emitError(loc) << "no chip is given; set chip= to one of "
                          << rocdl::getChipNames() << ", or to sm_NN";
  std::optional<GpuTargetInfo> common;
  for (const std::string &name : chips) {
    std::optional<GpuTargetInfo> gpu = getChipInfo(name, subgroupSize);
    if (!gpu)
      return emitError(loc)
             << "unknown chip '" << name << "'; AMD's are "
             << rocdl::getChipNames() << ", and NVIDIA's are named as sm_90 is";
    if (!common)
      common = gpu;
    for (const IntegerProperty &property : kIntegerProperties)
      (*common).*property.member =
          std::min((*common).*property.member, (*gpu).*property.member);
    for (const FeatureProperty &feature : kFeatureProperties)
      (*common).*feature.member &= (*gpu).*feature.member;
    if (getInstructionTable(*common) != getInstructionTable(*gpu) ||
        gpu->matrixInstructions.empty())
      common->matrixInstructions.clear();
  }
  if (maxThreads != 0 && maxThreads < 64)
    return emitError(loc) << "max-workgroup-size is " << maxThreads
                          << ", but the kernels need at least 64";
  FailureOr<kernel::TargetAttr> given = getGivenTarget(module, "gpu");
  if (failed(given) ||
      (*given && failed(readProperties(loc, given->getProperties(), *common))))
    return failure();
  if (maxThreads != 0)
    common->maxThreads =
        std::min<int64_t>(common->maxThreads, llvm::bit_floor(maxThreads));
  return *common;
}
