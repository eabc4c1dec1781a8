// Loads the input as hlo-run loads bytecode, and prints what is accepted.

#include "compiler/BytecodeLayout.h"
#include "compiler/Source.h"
#include "tools/fuzz/Fuzzer.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/Encoding.h"
#include "llvm/Support/EndianStream.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::fuzz;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::MemoryBufferRef input(asText(data, size), "input");
  if (!isBytecode(input) || errorToBool(checkSource(input)))
    return 0;
  auto file = std::make_shared<llvm::SourceMgr>();
  file->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(input.getBuffer()), {});
  if (OwningOpRef<ModuleOp> module = parseSource(file, getFreshContext()))
    print(*module, Syntax::Custom);
  return 0;
}

/// The long form, which holds any number.
static std::string encode(uint64_t number) {
  if (number < 128)
    return {char(number << 1 | 1)};
  std::string bytes(9, 0);
  llvm::support::endian::write64le(&bytes[1], number);
  return bytes;
}

static void mutate(std::string &bytes, Random &random) {
  if (!bytes.empty() && !random.oneIn(4)) {
    // Nearly every byte is a small number, and a signed one is doubled.
    uint64_t number = random.oneIn(2) ? random.below(48) : random.integer();
    size_t replaced = !random.oneIn(8);
    bytes.replace(random.below(bytes.size()), replaced,
                  encode(number << random.below(2)));
    return;
  }
  size_t size = bytes.size();
  bytes.resize(size + random.below(4) + !size);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(bytes.data()), size,
                                bytes.size()));
}

/// Changes one attribute or type, and its size in the table of `offsets`.
static void mutateEntry(std::string &entries, std::string &offsets,
                        Random &random) {
  BytecodeCursor table(offsets);
  SmallVector<BytecodeEntry> all = readBytecodeEntries(table);
  if (!table || all.empty())
    return;
  BytecodeEntry entry = random.pick(all);
  if (entry.offset > entries.size())
    return;
  std::string bytes = entries.substr(entry.offset, entry.size);
  mutate(bytes, random);
  entries.replace(entry.offset, entry.size, bytes);
  offsets.replace(entry.field.begin() - offsets.data(), entry.field.size(),
                  encode(bytes.size() << 1 | (entry.field[0] >> 1 & 1)));
}

/// A change of size survives only if the lengths around it change too.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  Random random(seed);
  BytecodeCursor file(asText(data, size));
  std::string result = file.take(4).str() + encode(file.number()) +
                       file.takeString().str() + '\0';
  std::map<unsigned, std::string> sections;
  while (file && !file.empty()) {
    auto [id, section] = file.section();
    sections[id] = section.getRest();
  }
  if (!file || sections.empty() || random.oneIn(5))
    return LLVMFuzzerMutate(data, size, std::max<size_t>(size, 1));

  if (random.oneIn(3))
    mutate(sections[random.oneIn(2) ? bytecode::Section::kIR
                                    : random.pick(sections).first],
           random);
  else
    mutateEntry(sections[bytecode::Section::kAttrType],
                sections[bytecode::Section::kAttrTypeOffset], random);
  for (auto &[id, bytes] : sections)
    result += char(id) + encode(bytes.size()) + bytes;
  return copyOut(result, data, maxSize);
}
