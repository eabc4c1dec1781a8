// Failed shape assertions, and the comparisons of upstream's test programs.

#include "runtime/library/Buffer.h"

#include <algorithm>
#include <cmath>
#include <string>

using namespace hlo_runtime;

/// Fails at the first pair of elements that `matches` refuses.
template <typename T, typename Predicate>
static void compare(const Buffer<char> &sourceLocation, const Buffer<T> &actual,
                    const Buffer<T> &expected, Predicate matches) {
  int length = static_cast<int>(sourceLocation.size);
  if (actual.size != expected.size)
    hlo_failf("%.*s failed: there are %ld elements, expected %ld", length,
              sourceLocation.data, actual.size, expected.size);
  for (int64_t i = 0; i < actual.size; ++i)
    if (!matches(actual.data[i], expected.data[i]))
      hlo_failf("%.*s failed: element %ld is %.19Lg, expected %.19Lg", length,
                sourceLocation.data, i,
                static_cast<long double>(actual.data[i]),
                static_cast<long double>(expected.data[i]));
}

static bool isSame(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

/// How many numbers of the given format lie between zero and `x`.
static __int128 getOrdinal(double x, int64_t mantissaBits,
                           int64_t minExponent) {
  int64_t exponent = std::max<int64_t>(std::ilogb(x), minExponent);
  auto significand = static_cast<int64_t>(
      std::ldexp(std::fabs(x), static_cast<int>(mantissaBits - exponent)));
  int64_t ordinal = ((exponent - minExponent) << mantissaBits) + significand;
  return x < 0 ? -ordinal : ordinal;
}

extern "C" {
/// Fails with `format`, in which {0}, {1}, ... stand for `values`.
void _mlir_ciface_hlo_fail_assertion(Buffer<char> *format,
                                     Buffer<int64_t> *values) {
  // Not on the stack, since hlo_fail runs no destructors.
  static thread_local std::string message;
  message.assign(format->data, format->size);
  for (int64_t i = 0; i < values->size; ++i) {
    std::string field = '{' + std::to_string(i) + '}';
    for (size_t at = 0; (at = message.find(field, at)) != std::string::npos;)
      message.replace(at, field.size(), std::to_string(values->data[i]));
  }
  hlo_fail(message.c_str());
}

void _mlir_ciface_hlo_check_equal(Buffer<char> *sourceLocation,
                                  Buffer<int64_t> *actual,
                                  Buffer<int64_t> *expected) {
  compare(*sourceLocation, *actual, *expected,
          [](int64_t a, int64_t b) { return a == b; });
}

void _mlir_ciface_hlo_check_within(Buffer<char> *sourceLocation,
                                   Buffer<double> *actual,
                                   Buffer<double> *expected, double tolerance) {
  compare(*sourceLocation, *actual, *expected, [=](double a, double b) {
    return isSame(a, b) || std::fabs(a - b) <= tolerance;
  });
}

void _mlir_ciface_hlo_check_ulps(Buffer<char> *sourceLocation,
                                 Buffer<double> *actual,
                                 Buffer<double> *expected, int64_t least,
                                 int64_t most, int64_t mantissaBits,
                                 int64_t minExponent) {
  compare(*sourceLocation, *actual, *expected, [=](double a, double b) {
    if (!std::isfinite(a) || !std::isfinite(b))
      return isSame(a, b);
    __int128 distance = getOrdinal(std::max(a, b), mantissaBits, minExponent) -
                        getOrdinal(std::min(a, b), mantissaBits, minExponent);
    return distance >= uint64_t(least) && distance <= uint64_t(most);
  });
}
}
