#ifndef HLO_EMULATOR_WORKGROUP_H
#define HLO_EMULATOR_WORKGROUP_H

#include "emulator/Clocks.h"
#include "emulator/Statistics.h"
#include "emulator/TensorMaps.h"
#include "runtime/gpu/Backend.h"

#include <map>
#include <random>

namespace mlir::hlo::emulator {

/// The device's buffers: the size of each, by its address.
using Buffers = std::map<uint64_t, uint64_t>;

/// The buffer that holds `address`, or an empty extent.
Extent findBuffer(const Buffers &buffers, uint64_t address);

/// Runs the workgroups of a launch one after another, on one host thread.
///
/// Each thread is a fiber, which runs until it needs other threads. When all
/// lanes of a wave wait, those at the earliest site go on, together. When all
/// waves wait at a barrier, it opens.
class Workgroup {
public:
  Workgroup() = default;
  Workgroup(const Workgroup &) = delete;
  ~Workgroup();

  /// `recorder` may be null. All must live until the last `run`.
  void prepare(const Kernel &kernel, const hlo_runtime::Launch &launch,
               std::span<const Extent> extents, const Buffers &buffers,
               Recorder *recorder);

  /// Returns what went wrong, or nothing.
  std::string run(std::array<uint32_t, 3> blockId, uint64_t seed);

  // The rest serves the hooks, on a thread's fiber.

  /// Ends the workgroup, leaving its fibers where they are.
  [[noreturn]] void fail(Thread &thread, const Site &site, std::string what);
  void checkRaces(Thread &thread, const Site &site, uint64_t address);
  void checkAnywhere(Thread &thread, const Site &site, uint64_t address);
  void count(Thread &thread, const Site &site, uint64_t address);
  /// All of the above, for an access that a hook makes itself.
  void checkAndCount(Thread &thread, const Site &site, uint64_t address,
                     Extent extent);
  void startCopy(Thread &thread, const Site &site, uint64_t address);
  void finishCopies(Thread &thread, uint32_t pendingGroupCount);

  // In Mbarriers.cpp.
  void initializeMbarrier(Thread &thread, const Site &site, uint64_t address,
                          uint32_t count);
  void arrive(Thread &thread, const Site &site, uint64_t address,
              uint32_t count, uint32_t expectedBytes);
  void acquire(Thread &thread, const Site &site);
  void fenceAsyncProxy(Thread &thread);
  void startTensorCopy(Thread &thread, const Site &site,
                       const Site &barrierSite, uint64_t target,
                       uint64_t barrierAddress, const void *tensorMap,
                       uint32_t rank);

  // In WarpgroupOps.cpp.
  uint32_t multiplyInWarpgroup(Thread &thread, const Site &site,
                               uint32_t *accumulators);
  void finishProducts(Thread &thread, uint32_t pendingGroupCount);

  /// The gpu.printf in progress, and the message of a failed assertion.
  std::string printFormat, assertion;
  std::vector<uint64_t> printValues;

private:
  /// The latest reads or writes of some LDS bytes.
  struct Access {
    enum Spread : uint8_t { OneThread, OneWave, ManyWaves };
    uint32_t epoch = 0, site = 0;
    /// The `wave` of a tensor copy is its agent in a Clock.
    uint16_t thread = 0, wave = 0;
    Spread spread = OneThread;
    bool isAtomic = false;
    /// An asynchronous copy that nothing has waited for.
    bool isPending = false;
  };
  struct Shadow {
    Access write, read;
    /// The reads by a `wgmma` that nothing has waited for.
    uint16_t pendingReadCount = 0;
  };
  struct PendingCopy {
    const Site *site;
    uint64_t address;
    uint32_t group;
    std::array<uint64_t, 2> data;
  };
  struct PendingRead {
    const Site *site;
    uint64_t address;
    uint32_t group;
  };
  struct TensorCopy {
    const Site *site;
    const Thread *thread;
    uint64_t target;
    EncodedTensorMap map = {};
    std::array<int32_t, 5> corner = {};
  };
  struct Mbarrier {
    void completePhaseIfDone();

    uint64_t address = 0;
    uint32_t arrivalCount = 0, pendingCount = 0, phase = 0;
    int64_t pendingBytes = 0;
    /// What the arrivals so far release, and those of the completed phases.
    Clock arrived = {}, completed = {};
    std::vector<TensorCopy> copies = {};
  };

  Mbarrier &getMbarrier(Thread &thread, const Site &site, uint64_t address);
  bool pollMbarriers(std::span<Thread> lanes, uint64_t active);
  void finishTensorCopies(Mbarrier &barrier);
  void describeDeadlock(const Thread &thread);
  void readProductOperand(Thread &thread, const Site &site, uint64_t descriptor,
                          bool isTransposed, int first, int count,
                          float *values);
  void computeProduct(Thread &thread, const Site &site);
  void checkClockedWrite(Thread &thread, const Site &site, const Shadow &cell);
  void resetClocks();
  void checkNothingIsPending();

  static void runThread(Thread &thread);
  static void runAllThreads(Thread &first);
  void runWithoutFibers();
  void runWithFibers();
  bool runWave(std::span<Thread> lanes, bool isBlocked);
  void resume(std::span<Thread> lanes, uint64_t mask);
  void checkUnwrittenRead();
  void checkBarrier(const Thread &waiting);
  void describe(const Thread &thread, const Site &site,
                const std::string &what);
  [[noreturn]] void failRace(Thread &thread, const Site &site,
                             const Access &earlier);
  std::span<Thread> getWave(size_t wave);
  std::span<Shadow> getShadow(uint64_t address, uint32_t bytes);
  bool isLds(uint64_t address) const;
  bool isStack(uint64_t address) const;

  const Kernel *kernel = nullptr;
  const Buffers *buffers = nullptr;
  Recorder *recorder = nullptr;
  Dispatch dispatch{};
  std::vector<Thread> threads;
  /// Stands for the host thread's own stack in the ring of fibers.
  Thread scheduler{};
  std::vector<uint16_t> waveOrder;
  std::minstd_rand random;
  std::string fault;
  /// A read of unwritten LDS is a race if a write follows before the barrier,
  /// so it is reported only then. Null if there is none.
  const Site *unwrittenRead = nullptr;
  const Thread *unwrittenReader = nullptr;

  char *stacks = nullptr;
  size_t stacksBytes = 0, stackStride = 0;

  std::vector<char> ldsStorage;
  uint64_t ldsBytes = 0;
  std::vector<Shadow> shadow;
  /// By thread. Empty until a kernel starts an asynchronous copy.
  std::vector<std::vector<PendingCopy>> pendingCopies;
  /// Time, which advances at each barrier; when this workgroup started, last
  /// passed a barrier, and when each wave last passed one of its own.
  uint32_t epoch = 0, startEpoch = 0, barrierEpoch = 0;
  std::array<uint32_t, kMaxWaves> waveEpochs{};

  // The rest is only for a kernel that `hasClocks`.

  std::vector<Mbarrier> mbarriers;
  /// By wave.
  std::vector<Clock> clocks;
  std::array<std::vector<PendingRead>, kMaxWaves> pendingReads;
  /// For each cell of `shadow`, the epoch of each wave's latest read.
  std::vector<std::array<uint32_t, kMaxWaves>> readEpochs;
  /// The operands and the sums of the `wgmma` in progress.
  std::vector<float> productValues;
  const float *productSums = nullptr;
};

/// What a register of an inactive lane might hold.
inline constexpr uint64_t kStaleRegister = ~uint64_t{0};

/// Does the op at `site` for the `active` ones of the `lanes` of an AMD wave or
/// an NVIDIA warp. Returns what is wrong with it, or null.
const char *executeAcrossWave(const Kernel &kernel, const Site &site,
                              std::span<Thread> lanes, uint64_t active);
const char *executeAcrossWarp(const Site &site, std::span<Thread> lanes,
                              uint64_t active);

} // namespace mlir::hlo::emulator

#endif // HLO_EMULATOR_WORKGROUP_H
