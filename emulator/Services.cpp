// What kernels get from the host or from a table in the chip.

#include "emulator/Workgroup.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <optional>

using namespace mlir::hlo::emulator;

/// The first 1,216 bits of the fraction of 2 / pi.
static constexpr uint64_t kTwoOverPi[] = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c,
    0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab};

double hooks::getTwoOverPiPiece(double x, uint32_t piece) {
  int exponent = std::bit_cast<uint64_t>(x) >> 52 & 0x7ff;
  int skipped = (piece & 31) * 53 + std::max(exponent - 1077, 0);
  uint64_t bits = 0;
  for (size_t i = skipped; i < size_t(skipped) + 53; ++i)
    bits = bits << 1 | (i / 64 < std::size(kTwoOverPi) &&
                        kTwoOverPi[i / 64] >> (63 - i % 64) & 1);
  return std::ldexp(double(bits), -53 - skipped + (exponent >= 1968 ? 128 : 0));
}

void hooks::printFormat(Thread *thread, const char *format, uint64_t size) {
  thread->workgroup->printFormat.assign(format, strnlen(format, size));
  thread->workgroup->printValues.clear();
}

void hooks::printValues(Thread *thread) {
  const Thread::Operand &words = thread->operands[0];
  std::vector<uint64_t> &values = thread->workgroup->printValues;
  values.insert(values.end(), words.begin() + 1,
                words.begin() + 1 + std::min<size_t>(words[0], 7));
}

/// `prefix` is the percent sign, flags, width and precision. Each value arrives
/// as 64 bits. Conversions that would follow a pointer print nothing.
static std::string formatValue(std::string prefix, bool isLong, char conversion,
                               uint64_t bits) {
  std::array<char, 512> text{};
  auto print = [&](const char *length, auto value) {
    std::snprintf(text.data(), text.size(),
                  (prefix + length + conversion).c_str(), value);
  };
  if (std::strchr("di", conversion))
    print("ll", isLong ? static_cast<long long>(bits) : int32_t(bits));
  else if (std::strchr("ouxX", conversion))
    print("ll",
          isLong ? static_cast<unsigned long long>(bits) : uint32_t(bits));
  else if (std::strchr("aAeEfFgG", conversion))
    print("", std::bit_cast<double>(bits));
  else if (conversion == 'c')
    print("", int(bits));
  else if (conversion == 'p')
    print("", std::bit_cast<void *>(bits));
  return text.data();
}

/// `readValue` gets the size that a conversion expects, and returns the next
/// value if there is one.
template <typename ReadValue>
static std::string formatText(const std::string &format, ReadValue readValue) {
  std::string text;
  for (size_t i = 0; i < format.size(); ++i) {
    size_t length = i, end = std::string::npos;
    if (format[i] == '%') {
      length = format.find_first_not_of("-+ #.0123456789", i + 1);
      end = format.find_first_not_of("hljzt", length);
    }
    if (end == std::string::npos) {
      text += format[i];
      continue;
    }
    bool isLong = length != end && format[length] != 'h';
    size_t bytes = isLong || !std::strchr("cdiouxX", format[end]) ? 8 : 4;
    if (format[end] == '%')
      text += '%';
    else if (std::optional<uint64_t> value = readValue(bytes))
      text += formatValue(format.substr(i, length - i), isLong, format[end],
                          *value);
    i = end;
  }
  return text;
}

void hooks::printPacked(Thread *, const char *format, const char *values) {
  size_t offset = 0;
  std::string text = formatText(format, [&](size_t bytes) {
    uint64_t value = 0;
    offset = (offset + bytes - 1) / bytes * bytes + bytes;
    std::memcpy(&value, values + offset - bytes, bytes);
    return value;
  });
  std::fwrite(text.data(), 1, text.size(), stdout);
}

void hooks::printEnd(Thread *thread) {
  Workgroup &group = *thread->workgroup;
  size_t used = 0;
  std::string text = formatText(group.printFormat, [&](size_t) {
    return used < group.printValues.size()
               ? std::optional(group.printValues[used++])
               : std::nullopt;
  });
  // A trap follows this message, and reports it with its location.
  if (text.starts_with("assertion failed: ") && text.ends_with('\n'))
    group.assertion = text.substr(0, text.size() - 1);
  else
    std::fwrite(text.data(), 1, text.size(), stdout);
}
