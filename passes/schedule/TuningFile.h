// The text file in which hlo-tune keeps schedules.

#ifndef HLO_PASSES_SCHEDULE_TUNINGFILE_H
#define HLO_PASSES_SCHEDULE_TUNINGFILE_H

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace mlir::hlo {
struct TuningEntry {
  /// The kernel's `hlo.name` in the program that was tuned.
  std::string name;
  /// From KernelKey.h. Together they identify the entry.
  std::string kernelKey, targetKey;
  DictionaryAttr schedule;
  /// In the file that was read, from 1.
  unsigned line = 0;
};

class TuningFile {
public:
  static llvm::Expected<TuningFile> read(StringRef path, MLIRContext *context);
  void print(raw_ostream &os) const;

  ArrayRef<TuningEntry> getEntries() const { return entries; }
  const TuningEntry *find(StringRef kernelKey, StringRef targetKey) const;
  const TuningEntry *findByName(StringRef name) const;

  /// Replaces the entry with the same keys, if there is one.
  void insert(TuningEntry entry);

private:
  std::vector<TuningEntry> entries;
  llvm::StringMap<size_t> indexByKeys, indexByName;
};
} // namespace mlir::hlo

#endif // HLO_PASSES_SCHEDULE_TUNINGFILE_H
