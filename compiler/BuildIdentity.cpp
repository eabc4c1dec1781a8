#include "compiler/Serialization.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <link.h>

using namespace mlir;

/// Appends the GNU build ID of a loaded library, if it generates or runs code.
static int appendBuildId(dl_phdr_info *library, size_t, void *buildIds) {
  StringRef name =
      llvm::sys::path::filename(library->dlpi_name).split('.').first;
  if (!llvm::is_contained({"libLLVM", "libMLIR", "libMLIRHLO",
                           "libMLIRHLOROCDL", "libMLIRHLODriver",
                           "libhlo_runtime"},
                          name))
    return 0;
  for (const ElfW(Phdr) &segment :
       ArrayRef(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE)
      continue;
    const char *start =
        reinterpret_cast<const char *>(library->dlpi_addr + segment.p_vaddr);
    uint64_t alignment = std::max<uint64_t>(segment.p_align, 4);
    for (uint64_t offset = 0; offset < segment.p_memsz;) {
      const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(start + offset);
      offset =
          llvm::alignTo(offset + sizeof(*note) + note->n_namesz, alignment);
      if (note->n_type == NT_GNU_BUILD_ID)
        static_cast<SmallVector<StringRef> *>(buildIds)->emplace_back(
            start + offset, note->n_descsz);
      offset = llvm::alignTo(offset + note->n_descsz, alignment);
    }
  }
  return 0;
}

StringRef hlo::getBuildIdentity() {
  static const std::string &identity = *[] {
    SmallVector<StringRef> buildIds;
    dl_iterate_phdr(appendBuildId, &buildIds);
    // The order of loading differs between programs.
    llvm::sort(buildIds);
    return new std::string(llvm::utohexstr(
        llvm::xxh3_64bits(llvm::join(buildIds, "")), /*LowerCase=*/true, 16));
  }();
  return identity;
}
