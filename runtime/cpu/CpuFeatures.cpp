#include "runtime/cpu/CpuFeatures.h"

#include "runtime/Guard.h"
#include "runtime/Runtime.h"

#include <array>
#include <map>
#include <string>
#include <vector>

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

using namespace hlo_runtime;

#if defined(__x86_64__)
namespace {
enum Register { Eax, Ebx, Ecx, Edx };

/// Bits of XCR0: the registers that the operating system saves.
constexpr uint64_t kAvxState = 0x6, kAvx512State = 0xE6, kApxState = 1 << 19;

struct Feature {
  const char *name;
  unsigned leaf, subleaf;
  Register output;
  /// The feature is present if any of these bits is set.
  unsigned mask;
  uint64_t state = 0;
};
} // namespace

// `__builtin_cpu_supports` knows other names in each compiler, and too few.
static constexpr Feature kFeatures[] = {
    {"sse3", 1, 0, Ecx, 1 << 0},
    {"pclmul", 1, 0, Ecx, 1 << 1},
    {"ssse3", 1, 0, Ecx, 1 << 9},
    {"fma", 1, 0, Ecx, 1 << 12, kAvxState},
    {"cx16", 1, 0, Ecx, 1 << 13},
    {"sse4.1", 1, 0, Ecx, 1 << 19},
    {"sse4.2", 1, 0, Ecx, 1 << 20},
    {"movbe", 1, 0, Ecx, 1 << 22},
    {"popcnt", 1, 0, Ecx, 1 << 23},
    {"avx", 1, 0, Ecx, 1 << 28, kAvxState},
    {"f16c", 1, 0, Ecx, 1 << 29, kAvxState},
    {"bmi", 7, 0, Ebx, 1 << 3},
    {"avx2", 7, 0, Ebx, 1 << 5, kAvxState},
    {"bmi2", 7, 0, Ebx, 1 << 8},
    {"avx512f", 7, 0, Ebx, 1 << 16, kAvx512State},
    {"avx512dq", 7, 0, Ebx, 1 << 17, kAvx512State},
    {"avx512ifma", 7, 0, Ebx, 1 << 21, kAvx512State},
    {"avx512cd", 7, 0, Ebx, 1 << 28, kAvx512State},
    {"avx512bw", 7, 0, Ebx, 1 << 30, kAvx512State},
    {"avx512vl", 7, 0, Ebx, 1u << 31, kAvx512State},
    {"avx512vbmi", 7, 0, Ecx, 1 << 1, kAvx512State},
    {"avx512vbmi2", 7, 0, Ecx, 1 << 6, kAvx512State},
    {"gfni", 7, 0, Ecx, 1 << 8},
    {"avx512vnni", 7, 0, Ecx, 1 << 11, kAvx512State},
    {"avx512bitalg", 7, 0, Ecx, 1 << 12, kAvx512State},
    {"avx512vpopcntdq", 7, 0, Ecx, 1 << 14, kAvx512State},
    {"avx512vp2intersect", 7, 0, Edx, 1 << 8, kAvx512State},
    {"avx512fp16", 7, 0, Edx, 1 << 23, kAvx512State},
    {"avxvnni", 7, 1, Eax, 1 << 4, kAvxState},
    {"avx512bf16", 7, 1, Eax, 1 << 5, kAvx512State},
    {"avxifma", 7, 1, Eax, 1 << 23, kAvxState},
    {"avxvnniint8", 7, 1, Edx, 1 << 4, kAvxState},
    {"avxneconvert", 7, 1, Edx, 1 << 5, kAvxState},
    {"avxvnniint16", 7, 1, Edx, 1 << 10, kAvxState},
    // The parts of APX.
    {"ccmp", 7, 1, Edx, 1 << 21, kApxState},
    {"cf", 7, 1, Edx, 1 << 21, kApxState},
    {"egpr", 7, 1, Edx, 1 << 21, kApxState},
    {"ndd", 7, 1, Edx, 1 << 21, kApxState},
    {"nf", 7, 1, Edx, 1 << 21, kApxState},
    {"ppx", 7, 1, Edx, 1 << 21, kApxState},
    {"push2pop2", 7, 1, Edx, 1 << 21, kApxState},
    {"zu", 7, 1, Edx, 1 << 21, kApxState},
    // The low byte is a version. Version 1 adds nothing to AVX-512.
    {"avx10.2", 0x24, 0, Ebx, 0xFE, kAvx512State},
    {"lzcnt", 0x80000001, 0, Ecx, 1 << 5},
    {"sse4a", 0x80000001, 0, Ecx, 1 << 6},
    {"xop", 0x80000001, 0, Ecx, 1 << 11, kAvxState},
    {"fma4", 0x80000001, 0, Ecx, 1 << 16, kAvxState},
    {"tbm", 0x80000001, 0, Ecx, 1 << 21}};

[[gnu::target("xsave")]] static std::vector<const char *> findAbsentFeatures() {
  // In a virtual machine each CPUID traps, so a leaf is read only once.
  std::map<std::pair<unsigned, unsigned>, std::array<unsigned, 4>> leaves;
  auto read = [&](unsigned leaf, unsigned subleaf, Register output) {
    auto [entry, isNew] = leaves.try_emplace({leaf, subleaf});
    auto &[eax, ebx, ecx, edx] = entry->second;
    if (isNew)
      __get_cpuid_count(leaf, subleaf, &eax, &ebx, &ecx, &edx);
    return entry->second[output];
  };
  uint64_t state = read(1, 0, Ecx) & bit_OSXSAVE ? _xgetbv(0) : 0;
  std::vector<const char *> absent;
  for (const Feature &feature : kFeatures)
    if (feature.state & ~state ||
        !(read(feature.leaf, feature.subleaf, feature.output) & feature.mask))
      absent.push_back(feature.name);
  return absent;
}
#elif defined(__aarch64__)
static std::vector<const char *> findAbsentFeatures() {
  static constexpr struct {
    const char *name;
    unsigned long type, mask;
  } kFeatures[] = {{"lse", AT_HWCAP, HWCAP_ATOMICS},
                   {"fullfp16", AT_HWCAP, HWCAP_ASIMDHP},
                   {"rdm", AT_HWCAP, HWCAP_ASIMDRDM},
                   {"complxnum", AT_HWCAP, HWCAP_FCMA},
                   {"rcpc", AT_HWCAP, HWCAP_LRCPC},
                   {"sha3", AT_HWCAP, HWCAP_SHA3},
                   {"dotprod", AT_HWCAP, HWCAP_ASIMDDP},
                   {"sve", AT_HWCAP, HWCAP_SVE},
                   {"fp16fml", AT_HWCAP, HWCAP_ASIMDFHM},
                   {"sve2", AT_HWCAP2, HWCAP2_SVE2},
                   {"fptoint", AT_HWCAP2, HWCAP2_FRINT},
                   {"i8mm", AT_HWCAP2, HWCAP2_I8MM},
                   {"bf16", AT_HWCAP2, HWCAP2_BF16}};
  std::vector<const char *> absent;
  for (const auto &feature : kFeatures)
    if (!(getauxval(feature.type) & feature.mask))
      absent.push_back(feature.name);
  return absent;
}
#else
static std::vector<const char *> findAbsentFeatures() { return {}; }
#endif

const char *hlo_runtime::hlo_check_cpu(CpuRequirement *requirement) {
  if (requirement->isMet)
    return nullptr;
  auto enclose = [](const char *names) {
    return ',' + std::string(names) + ',';
  };
  std::string required = enclose(requirement->features), missing;
  for (const char *name : findAbsentFeatures())
    if (required.find(enclose(name)) != std::string::npos)
      missing.append(missing.empty() ? "" : ", ").append(name);
  if (missing.empty()) {
    requirement->isMet = 1;
    return nullptr;
  }
  return runGuarded(getCurrentCall(), [&] {
    hlo_failf("code for %s cannot run here: this CPU lacks %s; compile it for "
              "this CPU or an older one",
              requirement->cpu, missing.c_str());
  });
}
