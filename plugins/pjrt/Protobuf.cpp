#include "plugins/pjrt/Protobuf.h"

#include "llvm/Support/LEB128.h"
#include "llvm/Support/raw_ostream.h"

namespace mlir::hlo::pjrt {
namespace {
enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
} // namespace

static std::optional<uint64_t> consumeVarint(StringRef &bytes) {
  unsigned length = 0;
  const char *error = nullptr;
  if (bytes.empty())
    return std::nullopt;
  uint64_t value = llvm::decodeULEB128(bytes.bytes_begin(), &length,
                                       bytes.bytes_end(), &error);
  bytes = bytes.drop_front(length);
  return error ? std::nullopt : std::optional(value);
}

/// The size of the value at the start of `bytes`, whose length it consumes.
static std::optional<uint64_t> consumeValueSize(StringRef &bytes,
                                                uint64_t wireType) {
  StringRef rest = bytes;
  switch (wireType) {
  case kVarint:
    return consumeVarint(rest).transform(
        [&](uint64_t) { return bytes.size() - rest.size(); });
  case kFixed64:
    return 8;
  case kDelimited:
    return consumeVarint(bytes);
  case kFixed32:
    return 4;
  default:
    return std::nullopt;
  }
}

std::optional<ProtoMessage> ProtoMessage::parse(StringRef bytes) {
  ProtoMessage message;
  while (!bytes.empty()) {
    std::optional<uint64_t> tag = consumeVarint(bytes);
    std::optional<uint64_t> size =
        tag ? consumeValueSize(bytes, *tag & 7) : std::nullopt;
    if (!size || *size > bytes.size())
      return std::nullopt;
    message.fields.push_back({*tag >> 3, bytes.take_front(*size)});
    bytes = bytes.drop_front(*size);
  }
  return message;
}

uint64_t ProtoMessage::getInteger(unsigned number) const {
  StringRef bytes = getBytes(number);
  return consumeVarint(bytes).value_or(0);
}

StringRef ProtoMessage::getBytes(unsigned number) const {
  for (const Field &field : fields)
    if (field.number == number)
      return field.bytes;
  return {};
}

SmallVector<ProtoMessage, 0> ProtoMessage::getMessages(unsigned number) const {
  SmallVector<ProtoMessage, 0> messages;
  for (const Field &field : fields)
    if (field.number == number)
      messages.push_back(parse(field.bytes).value_or(ProtoMessage()));
  return messages;
}

ProtoMessage ProtoMessage::getMessage(unsigned number) const {
  return parse(getBytes(number)).value_or(ProtoMessage());
}

void appendIntegerField(std::string &message, unsigned number, uint64_t value) {
  llvm::raw_string_ostream os(message);
  llvm::encodeULEB128(number << 3 | kVarint, os);
  llvm::encodeULEB128(value, os);
}

void appendBytesField(std::string &message, unsigned number, StringRef bytes) {
  llvm::raw_string_ostream os(message);
  llvm::encodeULEB128(number << 3 | kDelimited, os);
  llvm::encodeULEB128(bytes.size(), os);
  os << bytes;
}
} // namespace mlir::hlo::pjrt
