// Reads a schedule or a target's properties, as a user may have written them.

#ifndef HLO_PASSES_SCHEDULE_DICTIONARYREADER_H
#define HLO_PASSES_SCHEDULE_DICTIONARYREADER_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"

namespace mlir::hlo {
/// Each `read` gives nothing for a key that is absent, or whose value is wrong.
/// The latter is reported with the value and the limit, and makes `finish`
/// fail.
class DictionaryReader {
public:
  /// `name` starts each error, as in "hlo.schedule".
  DictionaryReader(Location loc, const Twine &name, DictionaryAttr dictionary)
      : loc(loc), name(name.str()), dictionary(dictionary) {}

  std::optional<bool> readBool(StringRef key);
  std::optional<int64_t> readInteger(StringRef key, int64_t min, int64_t max);
  std::optional<StringRef> readChoice(StringRef key,
                                      ArrayRef<StringRef> choices);
  /// `meaning` explains `count`, as in "m, n and k".
  std::optional<SmallVector<int64_t>> readIntegers(StringRef key, size_t count,
                                                   int64_t min, int64_t max,
                                                   const Twine &meaning = "");
  std::optional<SmallVector<DictionaryAttr>> readDictionaries(StringRef key,
                                                              size_t count);
  /// For a value of any other form; null if `key` is absent.
  Attribute readAttribute(StringRef key);

  /// Starts "hlo.schedule: tile is [0, 8], but ", and makes `finish` fail.
  InFlightDiagnostic emitError(StringRef key);

  /// Also fails for a key that was not read, and suggests the nearest that was.
  LogicalResult finish();

private:
  Location loc;
  std::string name;
  DictionaryAttr dictionary;
  SmallVector<std::string> knownKeys;
  bool hasFailed = false;
};
} // namespace mlir::hlo

#endif // HLO_PASSES_SCHEDULE_DICTIONARYREADER_H
