#include "emulator/Emulator.h"

#include "emulator/Report.h"
#include "emulator/Workgroup.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ThreadPool.h"

#include <atomic>
#include <numeric>

using namespace mlir::hlo;
using namespace mlir::hlo::emulator;
using hlo_runtime::CopyKind;
using hlo_runtime::DeviceError;
using hlo_runtime::Launch;

static constexpr std::align_val_t kBufferAlignment{256};

/// Like HIP, takes the object for `chip` if `image` is a Clang offload bundle.
static llvm::StringRef selectObject(llvm::StringRef image,
                                    const std::string &chip) {
  constexpr llvm::StringLiteral kMagic = "__CLANG_OFFLOAD_BUNDLE__";
  if (!image.starts_with(kMagic))
    return image;
  llvm::DataExtractor reader(image, /*IsLittleEndian=*/true, 8);
  uint64_t cursor = kMagic.size();
  for (uint64_t count = reader.getU64(&cursor); count > 0; --count) {
    uint64_t offset = reader.getU64(&cursor), size = reader.getU64(&cursor);
    uint64_t idSize = reader.getU64(&cursor);
    llvm::StringRef id = reader.getBytes(&cursor, idSize);
    if (id.empty())
      break;
    if (id.starts_with("hip") && (chip.empty() || id.ends_with("-" + chip)))
      return image.substr(offset, size);
  }
  throw DeviceError("the program's bundle has no code object for " + chip +
                    "; add that chip to chip=");
}

/// Refuses what the driver would refuse, or the kernel's code not expect.
static void checkLaunch(const LoadedKernel &kernel, const Launch &launch) {
  auto refuse = [&](const char *format, auto... values) {
    throw DeviceError("cannot launch kernel @" + kernel.name + ": " +
                      llvm::formatv(format, values...).str());
  };
  if (launch.arguments.size() != kernel.arguments.size())
    refuse("it takes {0} arguments, but gets {1}; the host and the kernel "
           "differ in calling convention",
           kernel.arguments.size(), launch.arguments.size());

  auto [x, y, z] = launch.block;
  if (double(x) * y * z > kernel.metadata.MaxFlatWorkgroupSize)
    refuse("it allows {0} threads in a workgroup, but gets {1}x{2}x{3}",
           kernel.metadata.MaxFlatWorkgroupSize, x, y, z);
  const uint32_t *required = kernel.metadata.RequestedWorkgroupSize;
  if (required[0] != kernel.metadata.KInvalidValue &&
      !std::equal(required, required + 3, launch.block.begin()))
    refuse(
        "it was compiled for workgroups of {0}x{1}x{2}, but gets {3}x{4}x{5}",
        required[0], required[1], required[2], x, y, z);
  double threads = 1;
  for (int axis = 0; axis < 3; ++axis) {
    uint64_t size = uint64_t(launch.grid[axis]) * launch.block[axis];
    threads *= size;
    if ((kernel.amdChip && size > UINT32_MAX) || threads > 0x1p48)
      refuse("a grid of {0} threads along axis {1} is too large", size, axis);
    uint32_t maxGrid = axis == 0 ? INT32_MAX : UINT16_MAX;
    if (!kernel.amdChip && launch.grid[axis] > maxGrid)
      refuse("{0} allows {1} workgroups along axis {2}, but it gets {3}",
             kernel.chipName, maxGrid, axis, launch.grid[axis]);
  }

  uint64_t ldsBytes =
      uint64_t(kernel.metadata.GroupSegmentList) + launch.dynamicSharedBytes;
  if (ldsBytes > uint64_t(kernel.maxLdsBytes))
    refuse("it needs {0} bytes of workgroup memory (LDS), but {1} has {2}",
           ldsBytes, kernel.chipName, kernel.maxLdsBytes);
}

namespace {
/// A pseudo-random order of [0, size) that takes no memory.
struct Shuffle {
  Shuffle(uint64_t size, std::mt19937_64 &random)
      : size(size), first(random() % size), step(random() % size) {
    while (std::gcd(step, size) != 1)
      ++step;
  }
  uint64_t operator[](uint64_t i) const {
    return (first + __uint128_t(i) * step) % size;
  }
  uint64_t size, first, step;
};

class EmulatorImpl final : public Emulator {
public:
  explicit EmulatorImpl(const Options &options)
      : options(options), random(options.seed),
        pool(llvm::hardware_concurrency(options.threads)),
        workers(pool.getMaxConcurrency()) {}

  hlo_runtime::DeviceInfo getInfo() override {
    return {hlo_runtime::DeviceKind::Emulator, options.deviceIndex,
            "emulated " + options.chip, options.chip};
  }

  void *loadModule(std::span<const char> object) override {
    return new Program(
        selectObject({object.data(), object.size()}, options.chip),
        options.collectStatistics);
  }

  void unloadModule(void *module) override {
    std::unique_ptr<Program> program(static_cast<Program *>(module));
    for (auto &entry : program->kernels)
      reportIndices.erase(&entry.second);
  }

  void *getKernel(void *module, const char *name) override {
    auto &kernels = static_cast<Program *>(module)->kernels;
    auto it = kernels.find(name);
    if (it == kernels.end())
      throw DeviceError("the code object has no kernel @" + std::string(name));
    return &it->second;
  }

  void launch(void *handle, const Launch &launch) override;

  /// Fresh memory holds NaNs, so that reading it shows in the results.
  void *allocate(size_t bytes, bool) override {
    void *address = operator new(bytes, kBufferAlignment, std::nothrow);
    if (!address)
      throw DeviceError("out of memory for a device buffer of " +
                        std::to_string(bytes) + " bytes");
    shareHostMemory(address, bytes);
    return std::memset(address, 0xff, bytes);
  }

  void release(void *address) override {
    unshareHostMemory(address);
    operator delete(address, kBufferAlignment);
  }

  void copy(void *to, const void *from, size_t bytes, CopyKind) override {
    std::memmove(to, from, bytes);
  }

  void synchronize() override {}

  void shareHostMemory(void *address, size_t bytes) override {
    buffers[reinterpret_cast<uintptr_t>(address)] = bytes;
  }

  void unshareHostMemory(void *address) override {
    buffers.erase(reinterpret_cast<uintptr_t>(address));
  }

  hlo_runtime::TensorMap
  encodeTensorMap(const hlo_runtime::TensorMapSpec &spec) override {
    return emulator::encodeTensorMap(spec);
  }

  void printReport(llvm::raw_ostream &os) const override {
    emulator::printReport(reports, os);
  }

  uint64_t getFlopCount() const override {
    return totals.matrixFlops + totals.vectorFlops;
  }

  uint64_t getMovedBytes() const override {
    return totals.readBytes + totals.writtenBytes;
  }

private:
  std::vector<Extent> getExtents(const Kernel &kernel,
                                 const Launch &launch) const;
  Statistics &getStatistics(const LoadedKernel &kernel, const Launch &launch);

  Options options;
  std::mt19937_64 random;
  llvm::DefaultThreadPool pool;
  std::vector<Workgroup> workers;
  Buffers buffers;
  std::vector<KernelReport> reports;
  Statistics totals;
  llvm::DenseMap<const Kernel *, size_t> reportIndices;
};
} // namespace

std::vector<Extent> EmulatorImpl::getExtents(const Kernel &kernel,
                                             const Launch &launch) const {
  std::vector<Extent> extents(kernel.arguments.size());
  for (auto [argument, value, extent] :
       llvm::zip(kernel.arguments, launch.arguments, extents)) {
    if (!argument.isPointer)
      continue;
    uint64_t address;
    std::memcpy(&address, value, sizeof(address));
    extent = findBuffer(buffers, address);
    if (extent.begin && argument.knownBytes)
      extent = {address, std::min(argument.knownBytes,
                                  extent.begin + extent.size - address)};
  }
  return extents;
}

Statistics &EmulatorImpl::getStatistics(const LoadedKernel &kernel,
                                        const Launch &launch) {
  auto [it, isNew] = reportIndices.try_emplace(&kernel, reports.size());
  if (isNew)
    reports.push_back({kernel.name, kernel.chipName, kernel.amdChip,
                       kernel.metadata, launch.grid, launch.block,
                       launch.dynamicSharedBytes, kernel.loopInstructionCount,
                       kernel.loopMatrixCount, Statistics()});
  return reports[it->second].statistics;
}

void EmulatorImpl::launch(void *handle, const Launch &launch) {
  const auto &kernel = *static_cast<LoadedKernel *>(handle);
  checkLaunch(kernel, launch);
  std::vector<Extent> extents = getExtents(kernel, launch);
  const std::array<uint32_t, 3> &grid = launch.grid;
  Shuffle order(uint64_t(grid[0]) * grid[1] * grid[2], random);
  uint64_t seed = random();

  // Waking another thread takes longer than a few workgroups do.
  size_t numWorkers = std::clamp<uint64_t>(order.size / 4, 1, workers.size());
  std::vector<Recorder> recorders;
  if (options.collectStatistics)
    recorders = std::vector<Recorder>(numWorkers, Recorder(kernel));
  for (size_t i = 0; i < numWorkers; ++i)
    workers[i].prepare(kernel, launch, extents, buffers,
                       recorders.empty() ? nullptr : &recorders[i]);

  // Of several faults, the first in `order` is reported, whatever the timing.
  std::atomic<uint64_t> next = 0, end = order.size;
  std::string fault;
  std::mutex mutex;
  auto work = [&](Workgroup &worker) {
    for (uint64_t i; (i = next++) < end;) {
      uint64_t block = order[i];
      std::string errorMessage = worker.run(
          {uint32_t(block % grid[0]), uint32_t(block / grid[0] % grid[1]),
           uint32_t(block / grid[0] / grid[1])},
          seed + i * 0x9e3779b97f4a7c15);
      if (errorMessage.empty())
        continue;
      std::lock_guard lock(mutex);
      if (i < end) {
        end = i;
        fault = errorMessage;
      }
    }
  };
  for (size_t i = 1; i < numWorkers; ++i)
    pool.async([&, i] { work(workers[i]); });
  work(workers[0]);
  pool.wait();
  std::fflush(stdout);
  if (!fault.empty())
    throw DeviceError(fault);

  if (!options.collectStatistics)
    return;
  Statistics statistics{.launches = 1};
  Recorder::addLaunch(recorders, statistics);
  getStatistics(kernel, launch) += statistics;
  totals += statistics;
}

std::unique_ptr<Emulator> emulator::createEmulator(const Options &options) {
  return std::make_unique<EmulatorImpl>(options);
}
