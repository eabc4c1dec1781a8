#include "dialects/bytecode/FieldReader.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using hlo::FieldReader;

/// MLIR puts off an entry that is nested deep and tries it again later, for
/// ever if a corrupt file has entries that contain each other. Those show as a
/// long run of attempts of which none succeeds.
static thread_local unsigned fruitlessAttempts = 0;
/// An optional part is never put off, so a cycle of those shows as depth.
static thread_local unsigned openEntries = 0;

FieldReader::FieldReader(DialectBytecodeReader &reader) : reader(reader) {
  constexpr unsigned kMostAttempts = 10'000, kMostOpen = 64;
  if (++openEntries < kMostOpen && ++fruitlessAttempts < kMostAttempts)
    return;
  fruitlessAttempts = 0;
  fail() << "an attribute or a type contains itself";
}

FieldReader::~FieldReader() {
  --openEntries;
  if (good)
    fruitlessAttempts = 0;
}

uint64_t FieldReader::varInt() {
  uint64_t value = 0;
  good = good && succeeded(reader.readVarInt(value));
  return value;
}

int64_t FieldReader::integer() {
  int64_t value = 0;
  good = good && succeeded(reader.readSignedVarInt(value));
  return value;
}

SmallVector<int64_t> FieldReader::integers() {
  return list([&] { return integer(); });
}

bool FieldReader::boolean() {
  // The reader stores the file's byte, which need not be a valid bool.
  bool value = false;
  good = good && succeeded(reader.readBool(value));
  uint8_t byte;
  std::memcpy(&byte, &value, 1);
  return byte != 0;
}

StringRef FieldReader::string() {
  StringRef value;
  good = good && succeeded(reader.readString(value));
  return value;
}

ArrayRef<char> FieldReader::blob() {
  ArrayRef<char> value;
  good = good && succeeded(reader.readBlob(value));
  return value;
}

APInt FieldReader::bits(unsigned width) {
  // MLIR's reader trusts the number of words, and that the value fits.
  if (width > 64)
    return APInt(width, list([&] { return uint64_t(integer()); }));
  uint64_t value = 0;
  if (width > 8) {
    value = integer();
  } else if (good) {
    FailureOr<APInt> byte = reader.readAPIntWithKnownWidth(8);
    good = succeeded(byte);
    value = good ? byte->getZExtValue() : 0;
  }
  return APInt(64, value).trunc(width);
}

APFloat FieldReader::real(const llvm::fltSemantics &semantics) {
  return APFloat(semantics, bits(APFloat::getSizeInBits(semantics)));
}

Type FieldReader::type() {
  Type value;
  good = good && succeeded(reader.readType(value));
  return value;
}

SmallVector<Type> FieldReader::types() {
  return list([&] { return type(); });
}

Attribute FieldReader::optionalAttribute() {
  Attribute value;
  good = good && succeeded(reader.readOptionalAttribute(value));
  return value;
}

InFlightDiagnostic FieldReader::fail() {
  InFlightDiagnostic error = reader.emitError();
  if (!std::exchange(good, false))
    error.abandon();
  return error;
}

void FieldReader::unknown(StringRef what, uint64_t code) {
  fail() << "unknown " << what << " " << code << describeReadableVersions();
}

std::string hlo::describeReadableVersions() {
  return llvm::formatv("; this build reads StableHLO {0} to {1}, so serialize "
                       "the program for a version in that range",
                       kOldestStablehloVersion, kNewestStablehloVersion);
}
