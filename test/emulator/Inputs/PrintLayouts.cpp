// Prints, from the formulas, which lane and element holds each matrix element.

#include "passes/target/rocdl/Chip.h"

#include <iostream>

using namespace mlir::hlo::rocdl;

int main() {
  for (const Chip &chip : getChips()) {
    for (const MatrixInstruction &op : chip.matrixInstructions) {
      auto print = [&](const char *matrix, LaneLayout layout, bool rowIsOuter) {
        for (int lane = 0; lane < chip.waveSize; ++lane) {
          for (int element = 0; element < layout.elements; ++element) {
            int outer = layout.outer(lane), inner = layout.inner(lane, element);
            std::cout << chip.name << ' ' << op.intrinsic << ' ' << matrix
                      << ' ' << (rowIsOuter ? outer : inner) << ' '
                      << (rowIsOuter ? inner : outer) << ' ' << lane << ' '
                      << element << '\n';
          }
        }
      };
      print("A", op.inputLayout, true);
      print("B", op.inputLayout, false);
      print("CD", op.accumulatorLayout, false);
    }
  }
}
