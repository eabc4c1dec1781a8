// The format is that of https://mlir.llvm.org/docs/BytecodeFormat/.

#include "compiler/BytecodeLayout.h"

#include "compiler/Array.h"
#include "mlir/Bytecode/Encoding.h"

using namespace mlir;
using namespace mlir::bytecode;
using namespace mlir::hlo;

//===----------------------------------------------------------------------===//
// Primitives
//===----------------------------------------------------------------------===//

void BytecodeCursor::require(bool holds) {
  good &= holds;
  if (!good)
    rest = rest.take_back(0);
}

StringRef BytecodeCursor::take(uint64_t size) {
  require(size <= rest.size());
  StringRef taken = rest.take_front(size);
  rest = rest.substr(size);
  return taken;
}

StringRef BytecodeCursor::takeString() {
  StringRef text = take(rest.find('\0'));
  take(1);
  return text;
}

uint8_t BytecodeCursor::byte() {
  StringRef taken = take(1);
  return good ? taken[0] : 0;
}

uint64_t BytecodeCursor::number() {
  // The first byte has a low zero for each byte that follows.
  uint8_t first = byte();
  unsigned more = llvm::countr_zero(first);
  uint64_t value = 0;
  for (uint8_t next : llvm::reverse(take(more)))
    value = value << 8 | next;
  if (!good || !first)
    return value;
  return (value << 8 | first) >> (more + 1);
}

uint64_t BytecodeCursor::count() {
  uint64_t value = number();
  require(value <= rest.size());
  return good ? value : 0;
}

std::pair<uint64_t, bool> BytecodeCursor::countAndFlag() {
  uint64_t value = number();
  require(value >> 1 <= rest.size());
  return {good ? value >> 1 : 0, value & 1};
}

std::pair<unsigned, BytecodeCursor> BytecodeCursor::section() {
  constexpr uint8_t kIsAligned = 0x80;
  uint8_t id = byte();
  uint64_t size = number();
  if (id & kIsAligned) {
    uint64_t alignment = number();
    require(llvm::isUInt<32>(alignment) && llvm::isPowerOf2_32(alignment));
    take((file - rest.data()) & (alignment - 1));
  }
  BytecodeCursor contents = *this;
  contents.rest = take(size);
  return {id & ~kIsAligned, contents};
}

//===----------------------------------------------------------------------===//
// Tables
//===----------------------------------------------------------------------===//

SmallVector<BytecodeEntry> hlo::readBytecodeEntries(BytecodeCursor &in) {
  SmallVector<BytecodeEntry> entries;
  uint64_t offset = 0;
  // First the attributes and then the types, each in groups by dialect.
  for (uint64_t left : {in.count(), in.count()}) {
    while (in && left) {
      in.number();
      uint64_t group = in.count();
      in.require(group <= left);
      for (left -= group; in && group; --group) {
        StringRef field = in.getRest();
        uint64_t size = in.number() >> 1;
        entries.push_back({offset, size, field.drop_back(in.getRest().size())});
        offset += size;
      }
    }
  }
  return entries;
}

static SmallVector<StringRef> readStrings(BytecodeCursor &in) {
  // The sizes are in reverse order, and each includes the final null.
  SmallVector<uint64_t> sizes(in.count());
  for (uint64_t &size : llvm::reverse(sizes)) {
    size = in.count();
    in.require(size > 0);
  }
  return llvm::map_to_vector(
      sizes, [&](uint64_t size) { return in.take(size).take_front(size - 1); });
}

/// Returns the dialects that have a version, without their names.
static SmallVector<VersionedDialect> readDialects(BytecodeCursor &in,
                                                  uint64_t version) {
  SmallVector<VersionedDialect> dialects;
  for (uint64_t left = in.count(); left; --left) {
    StringRef start = in.getRest();
    uint64_t indexAndFlag = in.number();
    if (!(indexAndFlag & 1) || version < kDialectVersioning)
      continue;
    StringRef dialectVersion = in.section().second.getRest();
    dialects.push_back({/*name=*/"", indexAndFlag >> 1, dialectVersion,
                        start.drop_back(in.getRest().size())});
  }
  if (version >= kElideUnknownBlockArgLocation)
    in.count();
  return dialects;
}

/// Reads up to the first section, and returns the version of the format.
static uint64_t readHeader(BytecodeCursor &file) {
  file.take(4);
  uint64_t version = file.number();
  file.takeString();
  return version;
}

SmallVector<VersionedDialect> hlo::readVersionedDialects(StringRef bytes) {
  BytecodeCursor file(bytes);
  uint64_t version = readHeader(file);
  SmallVector<StringRef> strings;
  SmallVector<VersionedDialect> dialects;
  while (!file.empty()) {
    auto [id, in] = file.section();
    if (id == Section::kString)
      strings = readStrings(in);
    else if (id == Section::kDialect)
      dialects = readDialects(in, version);
  }
  for (VersionedDialect &dialect : dialects)
    if (dialect.nameIndex < strings.size())
      dialect.name = strings[dialect.nameIndex];
  return dialects;
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

namespace {
/// Walks ops as far as they lie in one scope of value numbers.
class ScopeChecker {
public:
  ScopeChecker(BytecodeCursor &in, uint64_t version, unsigned depthLeft)
      : in(in), version(version), depthLeft(depthLeft) {}

  /// The ops of the outermost block define no values that others can use.
  void checkTop() {
    auto [numOps, hasArguments] = in.countAndFlag();
    in.require(!hasArguments);
    for (size_t next = 0; numOps; --numOps)
      checkOp(next);
  }

private:
  struct Uses {
    uint64_t count = 0;
    /// How many the value's use-list order says there are, at least.
    uint64_t needed = 0;
  };

  void checkRegions(uint64_t numRegions) {
    in.require(depthLeft-- > 0);
    for (; in && numRegions; --numRegions) {
      uint64_t numBlocks = in.count();
      if (!numBlocks)
        continue;
      size_t first = values.size(), next = first;
      values.resize(first + in.count());
      for (; numBlocks; --numBlocks)
        checkBlock(next);
      in.require(next == values.size());
      for (Uses uses : llvm::drop_begin(values, first))
        in.require(uses.needed <= uses.count);
      values.truncate(first);
    }
    ++depthLeft;
  }

  /// `next` is the number of the region's next value.
  void checkBlock(size_t &next) {
    auto [numOps, hasArguments] = in.countAndFlag();
    if (hasArguments) {
      uint64_t numArguments = in.count();
      // A type, and perhaps a location.
      for (uint64_t i = 0; i < numArguments; ++i)
        if (in.number() & 1 || version < kElideUnknownBlockArgLocation)
          in.number();
      if (version >= kUseListOrdering && in.byte())
        checkUseOrders(next, numArguments);
      next += numArguments;
    }
    for (; numOps; --numOps)
      checkOp(next);
  }

  void checkOp(size_t &next) {
    in.number();
    uint8_t parts = in.byte();
    in.number();
    for (uint8_t part :
         {OpEncodingMask::kHasAttrs, OpEncodingMask::kHasProperties})
      if (parts & part)
        in.number();
    auto readList = [&](uint8_t part, function_ref<void(uint64_t)> visit) {
      uint64_t size = parts & part ? in.count() : 0;
      for (uint64_t i = 0; i < size; ++i)
        visit(in.number());
      return size;
    };
    uint64_t numResults =
        readList(OpEncodingMask::kHasResults, [](uint64_t) {});
    readList(OpEncodingMask::kHasOperands, [&](uint64_t value) {
      in.require(value < values.size());
      if (in)
        ++values[value].count;
    });
    readList(OpEncodingMask::kHasSuccessors, [](uint64_t) {});
    if (version >= kUseListOrdering &&
        parts & OpEncodingMask::kHasUseListOrders)
      checkUseOrders(next, numResults);
    next += numResults;
    if (!(parts & OpEncodingMask::kHasInlineRegions))
      return;

    auto [numRegions, isIsolated] = in.countAndFlag();
    if (!numRegions || !isIsolated)
      return checkRegions(numRegions);
    std::optional<BytecodeCursor> own;
    if (version >= kLazyLoading)
      own = in.section().second;
    ScopeChecker(own ? *own : in, version, depthLeft).checkRegions(numRegions);
    in.require(!own || *own);
  }

  /// Notes the positions that the orders of `count` values mention.
  void checkUseOrders(size_t first, uint64_t count) {
    for (uint64_t left = count > 1 ? in.count() : 1; left; --left) {
      uint64_t index = count > 1 ? in.number() : 0;
      in.require(index < count && first + index < values.size());
      for (uint64_t size = in.countAndFlag().first; size; --size) {
        uint64_t &needed = values[first + index].needed;
        needed =
            std::max(needed, llvm::SaturatingAdd(in.number(), uint64_t(1)));
      }
    }
  }

  BytecodeCursor &in;
  uint64_t version;
  unsigned depthLeft;
  SmallVector<Uses> values;
};
} // namespace

llvm::Error hlo::checkBytecodeLayout(StringRef bytes, unsigned maxDepth) {
  BytecodeCursor file(bytes);
  uint64_t version = readHeader(file);
  // MLIR's reader stops here too, and gives both versions.
  if (version > kVersion)
    return llvm::Error::success();
  while (!file.empty()) {
    if (file.getRest().starts_with(bytes.take_front(4)))
      return makeError("it holds several modules, one after another; save "
                       "each in a file of its own");
    auto [id, in] = file.section();
    if (!file)
      break;
    StringRef contents;
    switch (id) {
    case Section::kString:
      contents = "table of strings";
      readStrings(in);
      break;
    case Section::kDialect:
      contents = "table of dialects";
      readDialects(in, version);
      break;
    case Section::kAttrTypeOffset:
      contents = "table of attributes and types";
      readBytecodeEntries(in);
      break;
    case Section::kProperties:
      contents = "table of properties";
      if (!in.empty())
        in.count();
      break;
    case Section::kIR:
      contents = "list of ops";
      ScopeChecker(in, version, maxDepth).checkTop();
    }
    if (!in)
      return makeError("its ", contents, " does not add up");
  }
  if (!file)
    return makeError("it seems to be cut short");
  return llvm::Error::success();
}
