// The encoding of serialized executables: words, and strings with their length.

#ifndef HLO_RUNTIME_BYTESTREAM_H
#define HLO_RUNTIME_BYTESTREAM_H

#include <cstdint>
#include <string>
#include <string_view>

namespace hlo_runtime {
struct ByteWriter {
  void writeWord(uint64_t word) {
    bytes.append(reinterpret_cast<const char *>(&word), sizeof(word));
  }
  void writeString(std::string_view text) {
    writeWord(text.size());
    bytes.append(text);
  }

  std::string bytes;
};

/// Past the end, it reads zeros and empty strings, and `isTruncated` is set.
struct ByteReader {
  std::string_view readBytes(uint64_t count) {
    isTruncated |= count > bytes.size();
    std::string_view result = bytes.substr(0, isTruncated ? 0 : count);
    bytes.remove_prefix(result.size());
    return result;
  }
  uint64_t readWord() {
    uint64_t word = 0;
    readBytes(sizeof(word)).copy(reinterpret_cast<char *>(&word), sizeof(word));
    return word;
  }
  std::string_view readString() { return readBytes(readWord()); }
  /// The length of a list whose items take at least a word each.
  uint64_t readCount() {
    uint64_t count = readWord();
    isTruncated |= count > bytes.size() / sizeof(uint64_t);
    return isTruncated ? 0 : count;
  }

  std::string_view bytes;
  bool isTruncated = false;
};
} // namespace hlo_runtime

#endif // HLO_RUNTIME_BYTESTREAM_H
