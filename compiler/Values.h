// Arrays as people write, read and compare them.

#ifndef HLO_COMPILER_VALUES_H
#define HLO_COMPILER_VALUES_H

#include "compiler/Array.h"

#include <random>

namespace mlir::hlo {
/// Parses "2x2xf32=1,2,3,4". One value fills the array, and brackets are
/// ignored. The part up to "=" may be left out if `expected` has a fixed shape.
llvm::Expected<Array> parseLiteral(StringRef text, Type expected);

/// Floats in [-1, 1), and integers in [0, 8) as far as the type holds them.
llvm::Expected<Array> makeRandomArray(Type type, std::mt19937_64 &generator);

/// Prints a literal, leaving out the middle of more than `limit` elements.
void printArray(raw_ostream &os, const Array &array, int64_t limit);

/// Floats agree if |actual - expected| <= absolute + relative * |expected|, or
/// if both are NaN. Integers must be equal.
struct Tolerance {
  /// Default: 16 units in the last place; 2 for types under 32 bits.
  std::optional<double> relative;
  double absolute = 0;
};

struct Difference {
  /// The largest |actual - expected|, and the largest finite |expected|.
  double largest = 0, scale = 0;
  /// Describes the elements outside the tolerance. Empty if there are none.
  std::string mismatch;
};

Difference compareArrays(const Array &actual, const Array &expected,
                         Tolerance tolerance);
} // namespace mlir::hlo

#endif // HLO_COMPILER_VALUES_H
