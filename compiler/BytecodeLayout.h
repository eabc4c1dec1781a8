// The framing of MLIR bytecode: its sections, its tables and its tree of ops.

#ifndef HLO_COMPILER_BYTECODELAYOUT_H
#define HLO_COMPILER_BYTECODELAYOUT_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace mlir::hlo {
/// Reads bytecode's primitives. After a failure it is empty and gives zeros.
class BytecodeCursor {
public:
  explicit BytecodeCursor(StringRef file) : file(file.data()), rest(file) {}

  explicit operator bool() const { return good; }
  bool empty() const { return rest.empty(); }
  StringRef getRest() const { return rest; }

  /// Fails unless `holds`.
  void require(bool holds);

  StringRef take(uint64_t size);
  /// Up to the next null.
  StringRef takeString();
  uint8_t byte();
  uint64_t number();
  /// A number of things that follow, and take a byte or more each.
  uint64_t count();
  /// The same, with a flag in the lowest bit.
  std::pair<uint64_t, bool> countAndFlag();
  /// A section's ID and contents.
  std::pair<unsigned, BytecodeCursor> section();

private:
  const char *file;
  StringRef rest;
  bool good = true;
};

/// Where an attribute or a type lies in the section of those.
struct BytecodeEntry {
  uint64_t offset, size;
  /// The bytes that give its size.
  StringRef field;
};

SmallVector<BytecodeEntry> readBytecodeEntries(BytecodeCursor &offsets);

/// A dialect's entry in the table of dialects, if it has a version.
struct VersionedDialect {
  StringRef name;
  uint64_t nameIndex;
  /// The bytes of the version, and those of the whole entry.
  StringRef version, entry;
};

SmallVector<VersionedDialect> readVersionedDialects(StringRef file);

/// MLIR's reader allocates and indexes on the word of the counts in a file.
/// This refuses a file in which they are not true, in time linear in its ops.
llvm::Error checkBytecodeLayout(StringRef file, unsigned maxDepth);
} // namespace mlir::hlo

#endif // HLO_COMPILER_BYTECODELAYOUT_H
