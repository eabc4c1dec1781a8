// What a profile says of a kernel, apart from its time. It is taken while the
// IR is structured, and follows the op to the LLVM dialect in its location.

#ifndef HLO_COMPILER_PROFILE_KERNELINFO_H
#define HLO_COMPILER_PROFILE_KERNELINFO_H

#include "mlir/IR/BuiltinOps.h"

#include <cmath>
#include <deque>

namespace mlir::kernel {
class LaunchOp;
} // namespace mlir::kernel

namespace mlir::hlo {
enum class KernelKind { Kernel, Library, Copy, Loop };

struct KernelInfo;

/// A kernel, and how often it runs when the enclosing code runs once.
struct KernelRuns {
  const KernelInfo *kernel;
  /// NaN in a loop whose trip count is dynamic.
  double count = 1;
};

struct KernelInfo {
  KernelKind kind;
  std::string name;
  /// Each is "file:line". The first is that of the op with the most work.
  SmallVector<std::string> sourceLines;
  /// Of one run. NaN if a size is dynamic, or the code is not ours.
  double flops = NAN, bytes = NAN;
  /// Estimated instructions, by which kernels divide a time that they share.
  double work = 1;
  /// The kernels in a loop, which a GPU may run as one.
  SmallVector<KernelRuns> body;
};

class KernelInfoTable {
public:
  /// Attaches a `KernelInfo` to the location of each launch and host loop.
  /// Between passes it may be called again, for the ops that they have created.
  void annotateLaunches(ModuleOp module);
  /// The same for calls and copies, in IR of the `kernels` stage.
  void annotateHostOps(ModuleOp module);

  /// The infos in `loc`: several if it is a fused location.
  static SmallVector<const KernelInfo *> lookup(Location loc);

  KernelInfo &create(KernelKind kind, StringRef name, Location loc);

private:
  const KernelInfo &annotateLaunch(kernel::LaunchOp launch);
  /// Returns the kernels that one run of `op` runs.
  SmallVector<KernelRuns> annotateNested(Operation *op);

  std::deque<KernelInfo> infos;
  llvm::StringMap<const KernelInfo *> infosByName;
};
} // namespace mlir::hlo

#endif // HLO_COMPILER_PROFILE_KERNELINFO_H
