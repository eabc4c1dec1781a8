#include "tools/hlo-compile/Link.h"

#include "compiler/Array.h"
#include "tools/hlo-compile/ConstantsObject.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>
#include <link.h>

using namespace mlir;
using namespace mlir::hlo;
namespace fs = llvm::sys::fs;

static constexpr llvm::StringLiteral kRuntime = "libhlo_runtime.so";

/// The path of a library that this process has loaded.
static std::string findLoaded(const char *name) {
  link_map *map = nullptr;
  if (void *handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD))
    dlinfo(handle, RTLD_DI_LINKMAP, &map);
  return map ? map->l_name : name;
}

static std::string getRealDirectory(StringRef path) {
  SmallString<128> real;
  (void)fs::real_path(path, real);
  return llvm::sys::path::parent_path(real).str();
}

llvm::Expected<std::string>
Linker::addFile(function_ref<void(raw_ostream &)> write) {
  auto file = TemporaryFile::create("hlo-compile-%%%%%%%%");
  if (!file)
    return file.takeError();
  std::string name = file->getPath();
  // The linker may outlive this process, and write to the file.
  file->unlink();
  if (llvm::Error error = file->write(name, write))
    return error;
  return files.emplace_back(std::move(*file)).getPath();
}

llvm::Expected<std::string>
Linker::runLinker(SmallVector<std::string> arguments, StringRef versionScript) {
  std::string script, library, log, errorMessage;
  if (llvm::Error error = addFile([&](raw_ostream &os) {
                            os << versionScript;
                          }).moveInto(script))
    return error;
  for (std::string *path : {&library, &log})
    if (llvm::Error error = addFile().moveInto(*path))
      return error;
  arguments.insert(arguments.begin(), inputs.begin(), inputs.end());
  arguments.insert(arguments.begin(), {HLO_LINKER, "-shared", "-o", "-",
                                       "--version-script=" + script});
  if (!llvm::sys::ExecuteAndWait(
          HLO_LINKER, llvm::to_vector_of<StringRef>(arguments), std::nullopt,
          {std::nullopt, StringRef(library), StringRef(log)}, 0, 0,
          &errorMessage))
    return library;
  auto text = llvm::expectedToOptional(readFile(log));
  return makeError(HLO_LINKER " failed: ", errorMessage, "\n",
                   text ? (*text)->getBuffer().rtrim() : "");
}

llvm::Error Linker::prepare(const ObjectCode &code, LinkOptions linkOptions) {
  options = std::move(linkOptions);
  auto addInput = [&](function_ref<void(raw_ostream &)> write) {
    return addFile(write).moveInto(inputs.emplace_back());
  };
  // First, so that gigabytes of them do not part the code from its small data.
  if (llvm::Error error =
          addInput([&](raw_ostream &os) { writeConstantsObject(os, code); }))
    return error;
  for (const auto &object : code.objects)
    if (llvm::Error error =
            addInput([&](raw_ostream &os) { os << object->getBuffer(); }))
      return error;
  return llvm::Error::success();
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> Linker::link() {
  SmallVector<std::string> arguments = {"-soname", options.name,
                                        "--eh-frame-hdr", "-rpath", "$ORIGIN"};
  for (const std::string &path : options.sharedLibraries)
    arguments.append({"--library-path=" + getRealDirectory(path), "-rpath",
                      getRealDirectory(path),
                      "-l:" + llvm::sys::path::filename(path).str()});
  if (options.isNative) {
    std::string runtime = findLoaded(kRuntime.data());
    arguments.append({"-z", "defs", "-rpath", getRealDirectory(runtime),
                      runtime, "--as-needed", findLoaded("libm.so.6"),
                      findLoaded("libgcc_s.so.1"), findLoaded("libc.so.6")});
  } else {
    // A library that exports nothing lends its name to the other CPU's runtime.
    if (llvm::Error error =
            runLinker({"-soname", kRuntime.str()}, "{ local: *; };")
                .moveInto(arguments.emplace_back()))
      return error;
  }
  auto library =
      runLinker(arguments, "{ global: " + llvm::join(options.exports, "; ") +
                               "; local: *; };");
  return library ? readFile(*library) : library.takeError();
}
