// Protocol Buffers' wire format, as much as PJRT's few messages need.

#ifndef HLO_PLUGINS_PJRT_PROTOBUF_H
#define HLO_PLUGINS_PJRT_PROTOBUF_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::hlo::pjrt {
/// A parsed message, which points into its bytes. A field that is absent is
/// zero or empty.
class ProtoMessage {
public:
  /// Nothing if `bytes` are not a message.
  static std::optional<ProtoMessage> parse(StringRef bytes);

  /// Of a repeated field that is packed, the first value.
  uint64_t getInteger(unsigned number) const;
  StringRef getBytes(unsigned number) const;
  SmallVector<ProtoMessage, 0> getMessages(unsigned number) const;
  /// Of a repeated field, the first message.
  ProtoMessage getMessage(unsigned number) const;

private:
  struct Field {
    uint64_t number;
    /// Without the tag, and without the length if there is one.
    StringRef bytes;
  };
  SmallVector<Field, 0> fields;
};

void appendIntegerField(std::string &message, unsigned number, uint64_t value);
void appendBytesField(std::string &message, unsigned number, StringRef bytes);
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_PROTOBUF_H
