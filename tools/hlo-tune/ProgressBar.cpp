#include "tools/hlo-tune/ProgressBar.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

using mlir::hlo::ProgressBar;

static constexpr llvm::StringLiteral kEraseLine = "\r\033[K";

void ProgressBar::draw(double fraction, llvm::StringRef status) {
  constexpr size_t kBarWidth = 20, kDefaultColumnCount = 80;
  if (!llvm::sys::Process::StandardErrIsDisplayed())
    return;
  fraction = std::clamp(fraction, 0.0, 1.0);
  std::string bar(size_t(fraction * kBarWidth), '#');
  bar.resize(kBarWidth, '.');
  std::string line =
      llvm::formatv("[{0}] {1,3}% {2}", bar, int(100 * fraction), status);
  size_t columnCount = llvm::sys::Process::StandardErrColumns();
  llvm::errs()
      << (kEraseLine +
          line.substr(0, (columnCount ? columnCount : kDefaultColumnCount) - 1))
             .str();
  isVisible = true;
}

void ProgressBar::clear() {
  if (std::exchange(isVisible, false))
    llvm::errs() << kEraseLine;
}
