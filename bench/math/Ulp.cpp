// hlo-ulp: measures each target's math functions against the C library's in a
// wider type. A wrong NaN, infinity or sign is an infinite error.

#include "bench/math/Sampler.h"
#include "compiler/CommandLine.h"
#include "passes/target/math/ErrorBounds.h"
#include "runtime/Runtime.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;
namespace cl = llvm::cl;

namespace {
cl::list<std::string> names(cl::Positional, cl::desc("[FUNCTION...]"));
Flags routes("on", "A target and its options, as in 'cpu features=-avx512f'");
Flag<uint64_t> samples("samples", "Drawn inputs for each function and type",
                       cl::init(1 << 20));
Flag<unsigned> step("f32-step", "Also try each Nth f32; 1 tries all");

struct MathFunction {
  StringRef name;
  double (*forF32)(double, double);
  long double (*forF64)(long double, long double);
  bool isBinary = false;

  double operator()(float x, float y) const { return forF32(x, y); }
  long double operator()(double x, double y) const { return forF64(x, y); }
};

#define UNARY(name)                                                            \
  {#name, [](auto x, auto) { return name(x); },                                \
   [](auto x, auto) { return name##l(x); }}

double rsqrt(double x) { return 1 / sqrt(x); }
long double rsqrtl(long double x) { return 1 / sqrtl(x); }

// clang-format off
const MathFunction kFunctions[] = {
    UNARY(exp),   UNARY(exp2),  UNARY(expm1), UNARY(log),   UNARY(log2),
    UNARY(log10), UNARY(log1p), UNARY(sinh),  UNARY(cosh),  UNARY(tanh),
    UNARY(asinh), UNARY(acosh), UNARY(atanh), UNARY(erf),   UNARY(erfc),
    UNARY(sin),   UNARY(cos),   UNARY(tan),   UNARY(asin),  UNARY(acos),
    UNARY(atan),  UNARY(sqrt),  UNARY(rsqrt), UNARY(cbrt),  UNARY(round),
    {"powf", pow, powl, true},
    {"atan2", atan2, atan2l, true},
    {"remf", fmod, fmodl, true}};
// clang-format on

/// Inputs in one call: few enough to stay in cache.
constexpr int64_t kChunk = 1 << 14;

/// One function of one type on one target, and its largest error so far.
struct Subject {
  Function function;
  double worst = 0, worstX = 0, worstY = 0;
};
} // namespace

template <typename T>
static bool isSame(T a, T b) {
  return a == b ? std::signbit(a) == std::signbit(b)
                : std::isnan(a) && std::isnan(b);
}

template <typename T, typename DoubleWidth>
static double measureError(T actual, DoubleWidth expected) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(actual) || std::isnan(expected))
    return std::isnan(actual) && std::isnan(expected) ? 0 : INFINITY;
  if (std::signbit(actual) != std::signbit(expected))
    return INFINITY;
  if (std::isinf(actual) || std::isinf(expected) || expected == 0)
    return actual == T(expected) ? 0 : INFINITY;
  constexpr uint64_t kExponent = 0x7FFULL << 52;
  double size =
      std::clamp<DoubleWidth>(std::abs(expected), Limits::min(), Limits::max());
  auto power = std::bit_cast<double>(std::bit_cast<uint64_t>(size) & kExponent);
  return std::abs(actual - expected) / power / Limits::epsilon();
}

static llvm::Expected<Function> compile(Compiler &compiler,
                                        const MathFunction &math, Type type) {
  std::string text = llvm::formatv(
      /*Validate=*/false,
      "func.func @main(%x: tensor<{0}x{1}>, %y: tensor<{0}x{1}>) -> "
      "tensor<{0}x{1}> {{ %z = {2}.{3} %x{4} : tensor<{0}x{1}> "
      "return %z : tensor<{0}x{1}> }",
      kChunk, describeType(type), math.name == "remf" ? "arith" : "math",
      math.name, math.isBinary ? ", %y" : "");
  auto module = compiler.parse(llvm::MemoryBuffer::getMemBufferCopy(text));
  if (!module)
    return module.takeError();
  auto functions = compiler.compile(**module, {"main"});
  if (!functions)
    return functions.takeError();
  return functions->front();
}

/// Runs all subjects on the inputs that `fill` writes, a chunk at a time.
template <typename T, typename Fill>
static Error measure(const MathFunction &math,
                     MutableArrayRef<Subject> subjects, uint64_t count,
                     Fill fill) {
  SmallVector<Array> inputs(2);
  for (Array &input : inputs)
    if (Error error = Array::allocate(
                          getElementTypeOrSelf(
                              subjects[0].function.getArgumentTypes().front()),
                          kChunk)
                          .moveInto(input))
      return error;
  auto *x = reinterpret_cast<T *>(inputs[0].data.get());
  auto *y = reinterpret_cast<T *>(inputs[1].data.get());
  std::vector<decltype(math(*x, *y))> expected(kChunk);
  for (uint64_t first = 0; first < count; first += kChunk) {
    for (int64_t i = 0; i < kChunk; ++i) {
      fill(first + i, x[i], y[i]);
      expected[i] = math(x[i], y[i]);
    }
    for (Subject &subject : subjects) {
      // Each target has a context, and so types, of its own.
      for (Array &input : inputs)
        input.elementType =
            getElementTypeOrSelf(subject.function.getArgumentTypes().front());
      auto results = subject.function.call(inputs);
      if (!results)
        return results.takeError();
      auto *actual = reinterpret_cast<const T *>(results->front().data.get());
      // Most results are rounded correctly, and cannot set a record.
      bool skipsRounded = subject.worst >= 0.499;
      for (int64_t i = 0; i < kChunk; ++i) {
        if (skipsRounded && isSame(actual[i], T(expected[i])))
          continue;
        double error = measureError(actual[i], expected[i]);
        if (error > subject.worst)
          std::tie(subject.worst, subject.worstX, subject.worstY) =
              std::tuple(error, x[i], y[i]);
      }
    }
  }
  return Error::success();
}

/// Prints a cell for each target, and adds to `excess` what is over the bound.
template <typename T>
static Error printCells(const MathFunction &math,
                        ArrayRef<std::unique_ptr<Compiler>> compilers,
                        std::string &excess) {
  constexpr bool kIsF32 = sizeof(T) == 4;
  SmallVector<Subject> subjects;
  for (const auto &compiler : compilers) {
    Builder b(compiler->getContext());
    if (Error error =
            compile(*compiler, math, kIsF32 ? b.getF32Type() : b.getF64Type())
                .moveInto(subjects.emplace_back().function))
      return error;
  }
  Sampler<T> sampler;
  if (Error error =
          measure<T>(math, subjects, samples, [&](uint64_t i, T &x, T &y) {
            x = sampler.draw();
            y = i % 3 ? sampler.draw() : sampler.drawExponent(x);
          }))
    return error;
  if (step && !math.isBinary)
    if (Error error =
            measure<T>(math, subjects, kIsF32 ? (1ULL << 32) / step : 0,
                       [stride = step.getValue()](uint64_t i, T &x, T &y) {
                         x = y = std::bit_cast<float>(uint32_t(i * stride));
                       }))
      return error;
  for (auto [subject, route] : llvm::zip(subjects, routes)) {
    llvm::outs() << llvm::format(" %.2f |", subject.worst);
    if (subject.worst > getUlpBound(math.name))
      llvm::raw_string_ostream(excess)
          << "\n  " << math.name << " of f" << 8 * sizeof(T) << " on " << route
          << llvm::format(": %.2f ULP at %a, %a", subject.worst, subject.worstX,
                          subject.worstY);
  }
  return Error::success();
}

static Error printTable() {
  if (routes.empty())
    routes.push_back("cpu");
  SmallVector<std::unique_ptr<Compiler>> compilers;
  for (StringRef route : routes) {
    CompileOptions options;
    std::tie(options.target, options.pipelineOptions) = route.split(' ');
    if (Error error =
            Compiler::create(options).moveInto(compilers.emplace_back()))
      return error;
  }
  for (StringRef name : names)
    if (llvm::none_of(kFunctions, [&](auto &f) { return f.name == name; }))
      return makeError("there is no function '", name, "'");

  llvm::outs() << "| op | bound |";
  for (StringRef type : {"f32", "f64"})
    for (StringRef route : routes)
      llvm::outs() << " " << type << ", " << route << " |";
  llvm::outs() << "\n";
  std::string excess;
  for (const MathFunction &math : kFunctions) {
    if (!names.empty() && !llvm::is_contained(names, math.name))
      continue;
    llvm::outs() << "| " << math.name
                 << llvm::format(" | %g |", getUlpBound(math.name));
    for (auto print : {printCells<float>, printCells<double>})
      if (Error error = print(math, compilers, excess))
        return error;
    (llvm::outs() << "\n").flush();
  }
  return excess.empty() ? Error::success()
                        : makeError("over their bounds:", excess);
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  parseCommandLine(argc, argv, "Measures the errors of math functions\n");
  hlo_set_thread_count(1);
  return reportStatus(printTable());
}
