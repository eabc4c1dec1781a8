// Reads the fields of one attribute or type from MLIR bytecode.

#ifndef HLO_DIALECTS_BYTECODE_FIELDREADER_H
#define HLO_DIALECTS_BYTECODE_FIELDREADER_H

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace mlir::hlo {

/// Wraps a bytecode reader so that a decoder reads as a list of fields. After
/// the first failure every read gives an empty value and `build` gives null.
/// Fields go into variables first: C++ evaluates arguments in any order.
class FieldReader {
public:
  explicit FieldReader(DialectBytecodeReader &reader);
  ~FieldReader();

  explicit operator bool() const { return good; }
  MLIRContext *getContext() const { return reader.getContext(); }

  uint64_t varInt();
  int64_t integer();
  SmallVector<int64_t> integers();
  bool boolean();
  StringRef string();
  ArrayRef<char> blob();
  APInt bits(unsigned width);
  APFloat real(const llvm::fltSemantics &semantics = APFloat::IEEEdouble());
  Type type();
  SmallVector<Type> types();
  Attribute optionalAttribute();

  template <typename T = Attribute>
  T attribute() {
    T value;
    good = good && succeeded(reader.readAttribute(value));
    return value;
  }

  template <typename T = Attribute>
  SmallVector<T> attributes() {
    return list([&] { return attribute<T>(); });
  }

  /// The length may be corrupt, so no memory is reserved on its word.
  template <typename Fn>
  SmallVector<std::invoke_result_t<Fn>> list(Fn read) {
    SmallVector<std::invoke_result_t<Fn>> elements;
    for (uint64_t left = varInt(); left && good; --left)
      elements.push_back(read());
    return elements;
  }

  /// Reads a case of the enum that `symbolize` knows.
  template <typename T, typename Enum>
  T enumCase(std::optional<Enum> (*symbolize)(uint32_t)) {
    uint64_t code = varInt();
    std::optional<Enum> value =
        llvm::isUInt<32>(code) ? symbolize(code) : std::nullopt;
    if (!value)
      unknown("enum case", code);
    return good ? T::get(getContext(), *value) : T();
  }

  /// Makes the attribute or type, if its fields were read and are valid.
  template <typename T, typename... Args>
  T build(const Args &...fields) {
    if (!good)
      return T();
    // Only a class with something to verify makes this method public.
    [[maybe_unused]] auto emitError = [&] { return fail(); };
    if constexpr (requires { T::verifyInvariants(emitError, fields...); })
      if (failed(T::verifyInvariants(emitError, fields...)))
        return T();
    return T::get(getContext(), fields...);
  }

  /// The same, for a type that takes its context from a field.
  template <typename T, typename... Args>
  T buildType(const Args &...fields) {
    return good ? T::getChecked([&] { return fail(); }, fields...) : T();
  }

  /// Starts an error, which is silent if there has been one already.
  InFlightDiagnostic fail();

  /// Reports a code that a later StableHLO may have given a meaning.
  void unknown(StringRef what, uint64_t code);

private:
  DialectBytecodeReader &reader;
  bool good = true;
};

/// The range of StableHLO versions whose bytecode is understood.
inline constexpr StringLiteral kOldestStablehloVersion = "1.0.0";
inline constexpr StringLiteral kNewestStablehloVersion = "1.27.0";

/// Ends a message about something unknown by saying which versions are known.
/// MLIR's reader adds a note with the version that wrote the file.
std::string describeReadableVersions();

} // namespace mlir::hlo

#endif // HLO_DIALECTS_BYTECODE_FIELDREADER_H
