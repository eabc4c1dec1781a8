#include "runtime/Signature.h"

#include "runtime/Buffer.h"
#include "runtime/ByteStream.h"

#include <algorithm>

using namespace hlo_runtime;

bool ValueType::hasStaticShape() const {
  return hasRank && !std::ranges::contains(shape, kDynamic);
}

bool ValueType::matchesShape(std::span<const int64_t> actualShape) const {
  auto matchesSize = [](int64_t expected, int64_t actual) {
    return expected == kDynamic ? actual >= 0 : expected == actual;
  };
  return !hasRank || std::ranges::equal(shape, actualShape, matchesSize);
}

uint64_t ValueType::getByteCount() const {
  return hasStaticShape() ? computeByteCount(elementBytes, shape).value_or(0)
                          : 0;
}

std::string ValueType::format() const {
  std::string text = hasRank ? "" : "*x";
  for (int64_t size : shape)
    text.append(size == kDynamic ? "?" : std::to_string(size)).append("x");
  return kind == Kind::Token ? "token" : text + elementType;
}

std::string Signature::serialize() const {
  ByteWriter writer;
  writer.writeString(name);
  writer.writeWord(temporaryBytes);
  for (const std::vector<ValueType> *types : {&arguments, &results}) {
    writer.writeWord(types->size());
    for (const ValueType &type : *types) {
      writer.writeWord(static_cast<uint64_t>(type.kind));
      writer.writeString(type.elementType);
      writer.writeWord(type.elementBytes);
      writer.writeWord(type.hasRank);
      writer.writeWord(type.isDonated);
      writer.writeWord(type.shape.size());
      for (int64_t size : type.shape)
        writer.writeWord(size);
    }
  }
  return std::move(writer.bytes);
}

Expected<Signature> Signature::deserialize(std::string_view bytes) {
  ByteReader reader{bytes};
  Signature signature;
  signature.name = reader.readString();
  signature.temporaryBytes = reader.readWord();
  for (std::vector<ValueType> *types :
       {&signature.arguments, &signature.results}) {
    types->resize(reader.readCount());
    for (ValueType &type : *types) {
      type.kind = static_cast<ValueType::Kind>(reader.readWord());
      type.elementType = reader.readString();
      type.elementBytes = reader.readWord();
      type.hasRank = reader.readWord();
      type.isDonated = reader.readWord();
      type.shape.resize(reader.readCount());
      for (int64_t &size : type.shape)
        size = reader.readWord();
    }
  }
  if (reader.isTruncated || !reader.bytes.empty())
    return createError("the signature of a compiled function is malformed");
  return signature;
}
