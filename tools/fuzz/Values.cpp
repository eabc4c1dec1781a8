// Reads the input as a .npz file, a .npy file and a literal. An array that is
// accepted must come back the same from both forms in which it is written.

#include "compiler/Values.h"
#include "compiler/Npy.h"
#include "tools/fuzz/Fuzzer.h"
#include "llvm/Support/xxhash.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::fuzz;

/// The type of the argument that the input is meant for.
static RankedTensorType chooseType(Builder b, StringRef input) {
  Type elements[] = {b.getF32Type(),
                     b.getBF16Type(),
                     b.getTF32Type(),
                     b.getType<Float8E5M2Type>(),
                     b.getType<Float8E8M0FNUType>(),
                     b.getType<Float4E2M1FNType>(),
                     b.getI1Type(),
                     b.getI4Type(),
                     b.getIndexType(),
                     ComplexType::get(b.getF16Type()),
                     ComplexType::get(b.getF64Type())};
  return RankedTensorType::get(
      {2}, elements[llvm::xxh3_64bits(input) % std::size(elements)]);
}

static void requireSame(const Array &array, llvm::Expected<Array> again) {
  if (!again)
    return require(false, toString(again.takeError()));
  Difference difference = compareArrays(*again, array, {0.0, 0.0});
  require(difference.mismatch.empty(), difference.mismatch);
}

static void check(llvm::Expected<Array> array) {
  if (!array)
    return consumeError(array.takeError());
  std::string text;
  llvm::raw_string_ostream os(text);
  writeNpy(os, *array);
  requireSame(*array, parseNpy(text, array->elementType));
  text.clear();
  printArray(os, *array, INT64_MAX);
  requireSame(*array, parseLiteral(text, array->elementType));
}

static void checkArchive(StringRef input, Type element) {
  static int file = memfd_create("npz", 0);
  require(!ftruncate(file, 0) &&
              pwrite(file, input.data(), input.size(), 0) > 0,
          "cannot write the archive");
  std::string path = "/proc/self/fd/" + std::to_string(file);
  if (auto names = llvm::expectedToOptional(listNpz(path)))
    for (StringRef name : *names)
      if (auto member = llvm::expectedToOptional(readNpzMember(path, name)))
        check(parseNpy((*member)->getBuffer(), element));
}

/// A short literal may rightly fill gigabytes, which only takes time. Sizes
/// that no machine has are still tried.
static bool fillsLargeArray(StringRef literal) {
  literal = literal.ltrim();
  uint64_t count = 1, size;
  while (!literal.consumeInteger(10, size) && literal.consume_front("x"))
    count = llvm::SaturatingMultiply(count, size);
  return count > 256 && count <= uint64_t(1) << 46;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static MLIRContext context(MLIRContext::Threading::DISABLED);
  StringRef input = asText(data, size);
  RankedTensorType type = chooseType(Builder(&context), input);
  if (input.starts_with("PK"))
    checkArchive(input, type.getElementType());
  check(parseNpy(input, type.getElementType()));
  if (!fillsLargeArray(input))
    check(parseLiteral(input, type));
  return 0;
}
