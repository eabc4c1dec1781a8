// A .npz file is a zip archive of .npy files.

#include "compiler/Npy.h"
#include "passes/support/Spelling.h"

#include <zip.h>

using namespace mlir;
using namespace mlir::hlo;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

static llvm::Expected<Archive> openArchive(StringRef path) {
  int code;
  if (zip_t *archive = zip_open(path.str().c_str(), ZIP_RDONLY, &code))
    return Archive(archive, zip_discard);
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string reason = code == ZIP_ER_NOZIP
                           ? "it is cut short, or not a .npz file"
                           : zip_error_strerror(&error);
  zip_error_fini(&error);
  return makeError("cannot read '", path, "': ", reason);
}

static SmallVector<StringRef> getNames(zip_t *archive) {
  SmallVector<StringRef> names;
  for (int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    // Null, and so empty, if the name is damaged.
    names.push_back(zip_get_name(archive, index, 0));
    names.back().consume_back(".npy");
  }
  return names;
}

llvm::Expected<SmallVector<std::string>> hlo::listNpz(StringRef path) {
  llvm::Expected<Archive> archive = openArchive(path);
  if (!archive)
    return archive.takeError();
  SmallVector<StringRef> names = getNames(archive->get());
  if (names.empty())
    return makeError("'", path, "' holds no array");
  return llvm::to_vector_of<std::string>(names);
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
hlo::readNpzMember(StringRef path, StringRef name) {
  llvm::Expected<Archive> archive = openArchive(path);
  if (!archive)
    return archive.takeError();
  SmallVector<StringRef> names = getNames(archive->get());
  size_t index = llvm::find(names, name) - names.begin();
  if (index == names.size())
    return makeError(path, ": ", describeUnknownName("array", name, names));

  zip_stat_t facts;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive->get(), index, 0), zip_fclose);
  if (!file || zip_stat_index(archive->get(), index, 0, &facts))
    return makeError("cannot read '", path,
                     "': ", zip_strerror(archive->get()));
  auto buffer = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(facts.size);
  if (!buffer)
    return makeError("out of memory: '", name, "' takes ", facts.size,
                     " bytes");
  // The checksum is tested on reading past the end.
  char extra;
  if (zip_fread(file.get(), buffer->getBufferStart(), facts.size) !=
          int64_t(facts.size) ||
      zip_fread(file.get(), &extra, 1) != 0)
    return makeError("cannot read '", path, "': '", name, "' is damaged");
  return buffer;
}

/// `header` and the member's elements must last until the archive is closed.
static bool addMember(zip_t *archive, const NamedArray &member,
                      std::string &header) {
  header = createNpyHeader(member.array);
  zip_buffer_fragment_t parts[] = {
      {reinterpret_cast<uint8_t *>(header.data()), header.size()},
      {reinterpret_cast<uint8_t *>(member.array.data.get()),
       member.array.getNumBytes()}};
  zip_source_t *source =
      zip_source_buffer_fragment(archive, parts, std::size(parts), 0);
  int64_t index = zip_file_add(archive, (member.name + ".npy").c_str(), source,
                               ZIP_FL_ENC_UTF_8);
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  // 1980-01-01, so that equal results give equal files.
  constexpr uint16_t kDosEpoch = 1 << 5 | 1;
  return !zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) &&
         !zip_file_set_dostime(archive, index, 0, kDosEpoch, 0);
}

llvm::Expected<std::function<void(raw_ostream &)>>
hlo::createNpz(ArrayRef<NamedArray> members) {
  std::shared_ptr<zip_source_t> buffer(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  Archive archive(zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr),
                  zip_discard);
  if (!archive)
    return makeError("out of memory");
  zip_source_keep(buffer.get());
  std::vector<std::string> headers(members.size());
  for (auto [member, header] : llvm::zip(members, headers))
    if (!addMember(archive.get(), member, header))
      return makeError("array '", member.name,
                       "': ", zip_strerror(archive.get()));
  if (zip_close(archive.get()))
    return makeError(zip_strerror(archive.get()));
  std::ignore = archive.release();

  return [buffer](raw_ostream &os) {
    std::vector<char> chunk(1 << 20);
    zip_source_open(buffer.get());
    for (int64_t size; (size = zip_source_read(buffer.get(), chunk.data(),
                                               chunk.size())) > 0;)
      os.write(chunk.data(), size);
    zip_source_close(buffer.get());
  };
}
