// Uses the runtime's objects as an embedding program does.
// Usage: test-executables TARGET CALL_COUNT COMPILE_COUNT

#include "compiler/CompilerPool.h"

#include <cstdio>
#include <cstdlib>
#include <future>
#include <malloc.h>
#include <thread>

using namespace hlo_runtime;
using mlir::hlo::CompileOptions;
using mlir::hlo::CompilerPool;

#define EXPECT(condition) expectTrue(bool(condition), #condition, __LINE__)

static void expectTrue(bool condition, const char *text, int line) {
  if (condition)
    return;
  std::fprintf(stderr, "line %d: expected %s\n", line, text);
  std::_Exit(1);
}

template <typename T>
static T getValue(Expected<T> value) {
  if (!value)
    expectTrue(false, value.error().message.c_str(), 0);
  return std::move(*value);
}

template <typename T>
static T getValue(llvm::Expected<T> value) {
  if (!value)
    expectTrue(false, toString(value.takeError()).c_str(), 0);
  return std::move(*value);
}

template <typename T>
static bool hasError(const Expected<T> &value, std::string_view text) {
  return !value && value.error().message.contains(text);
}

template <typename T>
static bool hasError(llvm::Expected<T> value, std::string_view text) {
  return !value && toString(value.takeError()).contains(text);
}

using Values = std::array<int32_t, 4>;

static Buffer createBuffer(const Stream &stream, Values values) {
  constexpr int64_t kShape[] = {4};
  return getValue(Buffer::copyFromHost(stream.getDevice(), sizeof(int32_t),
                                       kShape, values.data()));
}

static Values readValues(const Buffer &buffer) {
  Values values;
  EXPECT(buffer.copyToHost(values.data()));
  return values;
}

/// A braced list would copy the handle.
static std::vector<Buffer> donate(Buffer &buffer) {
  std::vector<Buffer> arguments;
  arguments.push_back(std::move(buffer));
  return arguments;
}

static std::string createAddProgram(int addend) {
  return R"(
    func.func @main(%x: tensor<4xi32> {tf.aliasing_output = 0 : i32}) -> tensor<4xi32> {
      %addend = stablehlo.constant dense<)" +
         std::to_string(addend) + R"(> : tensor<4xi32>
      %sum = stablehlo.add %x, %addend : tensor<4xi32>
      return %sum : tensor<4xi32>
    })";
}

/// Allocates its result, and then fails.
static constexpr llvm::StringLiteral kFailingProgram = R"(
    func.func private @fail_call(tensor<4xi32> {bufferization.access = "read"})
    func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
      %square = stablehlo.multiply %x, %x : tensor<4xi32>
      call @fail_call(%square) : (tensor<4xi32>) -> ()
      return %square : tensor<4xi32>
    })";

static constexpr llvm::StringLiteral kUnsupportedProgram = R"(
    func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
      %y = stablehlo.custom_call @no_such_target(%x) : (tensor<4xi32>) -> tensor<4xi32>
      return %y : tensor<4xi32>
    })";

static void failCall() { hlo_fail("the callback failed"); }

static void testDonation(Stream &stream, const Executable &increment) {
  Buffer state = createBuffer(stream, {1, 2, 3, 4});
  void *address = state.getData();
  TransferCounts before = stream.getDevice()->getTransferCounts();
  for (int step = 0; step < 5; ++step)
    state = getValue(increment.run(stream, donate(state))).front();
  TransferCounts after = stream.getDevice()->getTransferCounts();
  EXPECT(state.getData() == address);
  EXPECT(after.copiesToDevice == before.copiesToDevice);
  EXPECT(after.copiesToHost == before.copiesToHost);

  // A buffer with another handle keeps its values.
  Buffer result = getValue(increment.run(stream, {state})).front();
  EXPECT((readValues(state) == Values{6, 7, 8, 9}));
  EXPECT((readValues(result) == Values{7, 8, 9, 10}));
}

static void testEnqueue(Stream &stream, const Executable &increment,
                        const Executable &failing) {
  std::promise<void> start;
  stream.enqueue([started = start.get_future()] {
    started.wait();
    return Status();
  });
  Buffer state = createBuffer(stream, {1, 2, 3, 4});
  for (int step = 0; step < 10; ++step)
    state = increment.enqueue(stream, donate(state)).results.front();
  Buffer failed = failing.enqueue(stream, {state}).results.front();
  Event dependent = increment.enqueue(stream, {failed}).event;
  EXPECT(!state.getReadyEvent().isReady());
  start.set_value();
  EXPECT((readValues(state) == Values{11, 12, 13, 14}));
  EXPECT(hasError(dependent.wait(), "the callback failed"));
}

static void testInvalidArguments(Stream &stream, const Executable &increment) {
  constexpr int64_t kShape[] = {2, 2};
  Buffer square = getValue(Buffer::allocate(stream.getDevice(), 4, kShape));
  EXPECT(hasError(increment.run(stream, {}), "takes 1 arguments, but got 0"));
  EXPECT(hasError(increment.run(stream, {Buffer()}), "is null"));
  EXPECT(hasError(increment.run(stream, {square}),
                  "must be 4xi32, but its shape is 2x2"));
}

static void testSerialization(Stream &stream, const CompileOptions &options,
                              const Executable &increment) {
  CompilerPool pool(options);
  std::string bytes = getValue(increment.serialize());
  testDonation(stream, *getValue(pool.deserialize(bytes)));
  if (options.target != "cpu")
    EXPECT(hasError(CompilerPool({}).deserialize(bytes), "target is cpu"));
  EXPECT(hasError(pool.deserialize("func.func"), "not a serialized"));
  EXPECT(hasError(pool.deserialize(bytes.substr(0, 12)), "truncated"));
  bytes[bytes.size() / 2] ^= 1;
  EXPECT(hasError(pool.deserialize(bytes), "corrupt"));
}

static void compileAndRun(CompilerPool &pool, Stream &stream, int addend) {
  std::string source = createAddProgram(addend);
  Buffer state = createBuffer(stream, {});
  state = getValue(pool.compile({source}))
              ->enqueue(stream, donate(state))
              .results.front();
  EXPECT(readValues(state).back() == addend);

  // Fails in the parser, in a pass or in the linker.
  std::string unlinkable = kFailingProgram.str();
  unlinkable.replace(unlinkable.rfind("fail_call"), 4, "lost");
  unlinkable.replace(unlinkable.find("fail_call"), 4, "lost");
  if (addend % 3 == 0)
    EXPECT(hasError(pool.compile({source + "!"}), "<program>:6:"));
  else if (addend % 3 == 1)
    EXPECT(hasError(pool.compile({kUnsupportedProgram}), "no_such_target"));
  else
    EXPECT(hasError(pool.compile({unlinkable}), "calls 'lost_call'"));
}

static void testThreads(Stream &stream, const CompileOptions &options,
                        const Executable &increment,
                        const Executable &failing) {
  CompilerPool pool(options);
  std::vector<std::jthread> threads;
  for (int index = 0; index < 8; ++index)
    threads.emplace_back([&, index] {
      Buffer state = createBuffer(stream, {});
      for (int step = 0; step < 50; ++step) {
        if (step == 3 * index)
          compileAndRun(pool, stream, index + 2);
        state = getValue(increment.run(stream, donate(state))).front();
        state = increment.enqueue(stream, donate(state)).results.front();
        EXPECT(!failing.run(stream, {state}));
      }
      EXPECT(readValues(state).back() == 100);
    });
}

/// Runs `body` for `count` indices. The second half must allocate no more than
/// `toleranceBytes` for good.
static void expectFlatMemory(const char *name, Device &device, int count,
                             int64_t toleranceBytes,
                             llvm::function_ref<void(int)> body) {
  auto getUsedBytes = [&] {
    struct mallinfo2 heap = mallinfo2();
    return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
  };
  for (int index = 0; index < count / 2; ++index)
    body(index);
  uint64_t deviceBytes = device.getMemoryStatistics().bytesInUse;
  int64_t heapBytes = getUsedBytes();
  for (int index = count / 2; index < count; ++index)
    body(index);
  int64_t growthBytes = getUsedBytes() - heapBytes;
  std::printf("%d %s: the heap has %ld bytes, and grew by %ld\n", count, name,
              heapBytes, growthBytes);
  EXPECT(device.getMemoryStatistics().bytesInUse == deviceBytes);
  EXPECT(growthBytes <= toleranceBytes);
}

int main(int argc, char **argv) {
  EXPECT(argc == 4);
  CompileOptions options;
  options.target = argv[1];
  options.symbols.emplace_back("fail_call", reinterpret_cast<void *>(failCall));
  Stream stream(getValue(mlir::hlo::openDevice(options)));
  Device &device = *stream.getDevice();
  // Each outlives its compiler.
  auto increment =
      getValue(CompilerPool(options).compile({createAddProgram(1)}));
  auto failing = getValue(CompilerPool(options).compile({kFailingProgram}));

  testDonation(stream, *increment);
  testEnqueue(stream, *increment, *failing);
  testInvalidArguments(stream, *increment);
  testSerialization(stream, options, *increment);
  testThreads(stream, options, *increment, *failing);

  Buffer state = createBuffer(stream, {});
  expectFlatMemory("calls", device, std::atoi(argv[2]), 16 << 10, [&](int) {
    EXPECT(increment->enqueue(stream, {state}).event.wait());
    EXPECT(!failing->run(stream, {state}));
  });
  CompilerPool pool(options);
  expectFlatMemory("compiles", device, std::atoi(argv[3]), 1 << 20,
                   [&](int index) { compileAndRun(pool, stream, index + 2); });
}
