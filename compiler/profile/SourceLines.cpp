#include "compiler/profile/SourceLines.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

using Frames = llvm::SmallSetVector<FileLineColRange, 4>;

namespace {
enum class FrameOwner { User, Package, Jax };
} // namespace

static FrameOwner getFrameOwner(FileLineColRange frame) {
  StringRef file = frame.getFilename();
  if (file.contains("jax/_src/"))
    return FrameOwner::Jax;
  return file.contains("site-packages/") || file.contains("dist-packages/")
             ? FrameOwner::Package
             : FrameOwner::User;
}

static FrameOwner getClosestOwner(const Frames &frames) {
  return *llvm::min_element(llvm::map_to_vector(frames, getFrameOwner));
}

static Frames collectFrames(Location loc) {
  Frames frames;
  if (auto frame = dyn_cast<FileLineColRange>(loc)) {
    frames.insert(frame);
  } else if (auto named = dyn_cast<NameLoc>(loc)) {
    frames = collectFrames(named.getChildLoc());
  } else if (auto opaque = dyn_cast<OpaqueLoc>(loc)) {
    frames = collectFrames(opaque.getFallbackLocation());
  } else if (auto fused = dyn_cast<FusedLoc>(loc)) {
    for (Location part : fused.getLocations())
      frames.insert_range(collectFrames(part));
  } else if (auto call = dyn_cast<CallSiteLoc>(loc)) {
    frames = collectFrames(call.getCallee());
    if (!frames.empty() && getClosestOwner(frames) == FrameOwner::User)
      return frames;
    Frames outer = collectFrames(call.getCaller());
    if (frames.empty() ||
        (!outer.empty() && getClosestOwner(outer) < getClosestOwner(frames)))
      return outer;
  }
  return frames;
}

SmallVector<std::string> hlo::getSourceLines(Location loc) {
  auto frames = collectFrames(loc).takeVector();
  llvm::stable_sort(frames, [](FileLineColRange lhs, FileLineColRange rhs) {
    return getFrameOwner(lhs) < getFrameOwner(rhs);
  });
  llvm::SmallDenseSet<std::pair<StringAttr, unsigned>> seen;
  SmallVector<std::string> lines;
  for (FileLineColRange frame : frames)
    if (seen.insert({frame.getFilename(), frame.getStartLine()}).second)
      lines.push_back(
          (frame.getFilename().getValue() + ":" + Twine(frame.getStartLine()))
              .str());
  return lines;
}
