#include "tools/hlo-compile/ConstantsObject.h"

#include "llvm/BinaryFormat/ELF.h"

#include <cstring>

using namespace mlir;
using namespace llvm::ELF;

template <typename T>
static void writeRecords(raw_ostream &os, ArrayRef<T> records) {
  os.write(reinterpret_cast<const char *>(records.data()),
           records.size() * sizeof(T));
}

void hlo::writeConstantsObject(raw_ostream &os, const ObjectCode &code) {
  enum Section { None, Data, Symbols, Names, Count };
  std::string names(1, '\0');
  auto addName = [&](StringRef name) {
    Elf64_Word offset = names.size();
    names.append(name).push_back('\0');
    return offset;
  };

  SmallVector<Elf64_Sym> symbols(1);
  uint64_t size = 0;
  llvm::Align alignment(8);
  for (const LargeConstant &constant : code.constants) {
    Elf64_Sym &symbol = symbols.emplace_back();
    symbol.st_name = addName(constant.symbol);
    symbol.setBindingAndType(STB_GLOBAL, STT_OBJECT);
    symbol.st_shndx = Data;
    symbol.st_value = llvm::alignTo(size, constant.alignment);
    symbol.st_size = constant.size;
    size = symbol.st_value + constant.size;
    alignment = std::max(alignment, constant.alignment);
  }

  Elf64_Shdr sections[Count] = {};
  sections[Data].sh_name = addName(".rodata");
  sections[Data].sh_type = SHT_PROGBITS;
  sections[Data].sh_flags = SHF_ALLOC;
  sections[Data].sh_size = size;
  sections[Data].sh_addralign = alignment.value();
  sections[Symbols].sh_name = addName(".symtab");
  sections[Symbols].sh_type = SHT_SYMTAB;
  sections[Symbols].sh_size = symbols.size() * sizeof(Elf64_Sym);
  sections[Symbols].sh_link = Names;
  sections[Symbols].sh_info = 1; // The first symbol that is not local.
  sections[Symbols].sh_entsize = sizeof(Elf64_Sym);
  sections[Names].sh_name = addName(".strtab");
  sections[Names].sh_type = SHT_STRTAB;
  sections[Names].sh_size = names.size();
  uint64_t offset = sizeof(Elf64_Ehdr) + sizeof sections;
  for (Section section : {Symbols, Names, Data})
    sections[section].sh_offset =
        std::exchange(offset, offset + sections[section].sh_size);

  // The machine and its flags are those of the code.
  Elf64_Ehdr header;
  std::memcpy(&header, code.objects.front()->getBufferStart(), sizeof header);
  header.e_shoff = sizeof header;
  header.e_shnum = Count;
  header.e_shstrndx = Names;

  writeRecords<Elf64_Ehdr>(os, header);
  writeRecords<Elf64_Shdr>(os, sections);
  writeRecords<Elf64_Sym>(os, symbols);
  os << names;
  uint64_t written = 0;
  for (auto [constant, symbol] :
       llvm::zip(code.constants, llvm::drop_begin(symbols))) {
    os.write_zeros(symbol.st_value - written);
    for (written = symbol.st_value; written < symbol.st_value + constant.size;
         written += constant.bytes.size())
      writeRecords(os, constant.bytes);
  }
}
