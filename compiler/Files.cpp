#include "compiler/Files.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <condition_variable>
#include <csignal>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using mlir::hlo::OutputFiles;
using mlir::hlo::TemporaryFile;

static Error describeFailure(StringRef verb, StringRef path,
                             std::error_code code) {
  return createStringError("cannot " + verb + " '" + path +
                           "': " + code.message());
}

Expected<std::unique_ptr<MemoryBuffer>> mlir::hlo::readFile(StringRef path) {
  // Bytecode's resources are used in place, at up to this alignment.
  auto buffer = MemoryBuffer::getFileOrSTDIN(
      path, /*IsText=*/false, /*RequiresNullTerminator=*/true, Align(64));
  if (!buffer)
    return describeFailure("read", path, buffer.getError());
  return std::move(*buffer);
}

mlir::hlo::PageDropper::PageDropper(const MemoryBuffer &file) {
  constexpr size_t kLargeBytes = 16 << 20;
  if (file.getBufferKind() != MemoryBuffer::MemoryBuffer_MMap ||
      file.getBufferSize() < kLargeBytes)
    return;
  thread = std::jthread([bytes =
                             file.getBuffer()](const std::stop_token &stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    do {
      alarm.wait_for(lock, stop, std::chrono::milliseconds(50),
                     [] { return false; });
      // MemoryBuffer's own advice is one that glibc ignores.
      madvise(const_cast<char *>(bytes.data()), bytes.size(), MADV_DONTNEED);
    } while (!stop.stop_requested());
  });
}

void mlir::hlo::treatResourceLimitsAsErrors() {
  // Unlike SIG_IGN, a mask outlasts the handlers that the linker installs.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGXCPU, SIG_DFL);
}

static Error fill(raw_fd_ostream &os, StringRef path,
                  function_ref<void(raw_ostream &)> write) {
  write(os);
  os.flush();
  std::error_code code = os.error();
  os.clear_error();
  return code ? describeFailure("write", path, code) : Error::success();
}

ErrorOr<TemporaryFile> TemporaryFile::create(StringRef directory,
                                             StringRef model, unsigned mode) {
  while (true) {
    SmallString<128> name, path(directory);
    sys::fs::createUniquePath(model, name, /*MakeAbsolute=*/false);
    sys::path::append(path, name);
    // First, so that no signal finds the file created but not registered.
    sys::RemoveFileOnSignal(path);
    int descriptor;
    std::error_code code =
        sys::fs::openFileForReadWrite(path, descriptor, sys::fs::CD_CreateNew,
                                      sys::fs::OF_ChildInherit, mode);
    if (!code)
      return TemporaryFile(path, descriptor);
    sys::DontRemoveFileOnSignal(path);
    if (code != std::errc::file_exists)
      return code;
  }
}

Expected<TemporaryFile> TemporaryFile::create(StringRef model) {
  SmallString<128> directory;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, directory);
  ErrorOr<TemporaryFile> file =
      create(directory, model, sys::fs::owner_read | sys::fs::owner_write);
  if (!file)
    return describeFailure("create a temporary file in", directory,
                           file.getError());
  return std::move(*file);
}

TemporaryFile::TemporaryFile(TemporaryFile &&other)
    : path(std::move(other.path)),
      descriptor(std::exchange(other.descriptor, -1)),
      isLinked(std::exchange(other.isLinked, false)) {}

TemporaryFile::~TemporaryFile() {
  unlink();
  if (descriptor >= 0)
    close(descriptor);
}

Error TemporaryFile::write(StringRef name,
                           function_ref<void(raw_ostream &)> contents) {
  raw_fd_ostream os(descriptor, /*shouldClose=*/false);
  return fill(os, name, contents);
}

void TemporaryFile::unlink() {
  if (!std::exchange(isLinked, false))
    return;
  (void)sys::fs::remove(path);
  sys::DontRemoveFileOnSignal(path);
  path = "/proc/self/fd/" + std::to_string(descriptor);
}

std::error_code TemporaryFile::rename(StringRef target) {
  // A network file system may report a failed write only now.
  if (close(std::exchange(descriptor, -1)))
    return errnoAsErrorCode();
  std::error_code code = sys::fs::rename(path, target);
  // A file that is a mount point, as in a container, cannot be replaced.
  if (code == std::errc::device_or_resource_busy)
    return sys::fs::copy_file(path, target);
  if (!code) {
    sys::DontRemoveFileOnSignal(path);
    isLinked = false;
  }
  return code;
}

static std::optional<sys::fs::UniqueID> getRegularFileId(StringRef path,
                                                         int standardStream) {
  sys::fs::file_status status;
  if ((path == "-" ? sys::fs::status(standardStream, status)
                   : sys::fs::status(path, status)) ||
      !sys::fs::is_regular_file(status))
    return std::nullopt;
  return status.getUniqueID();
}

Error mlir::hlo::checkOutputsAreNotInputs(ArrayRef<std::string> outputs,
                                          ArrayRef<std::string> inputs) {
  DenseMap<sys::fs::UniqueID, StringRef> outputPaths;
  for (StringRef output : outputs)
    if (auto id = getRegularFileId(output, STDOUT_FILENO))
      outputPaths[*id] = output;
  for (StringRef input : inputs)
    if (auto id = getRegularFileId(input, STDIN_FILENO);
        id && outputPaths.contains(*id))
      return createStringError("the output '" + outputPaths[*id] +
                               "' would replace the input '" + input +
                               "'; choose another path");
  return Error::success();
}

/// The absolute path, without symbolic links, of a file that may not exist yet.
static SmallString<128> resolvePath(StringRef path) {
  SmallString<128> resolved;
  if (!sys::fs::real_path(path, resolved))
    return resolved;
  StringRef directory = sys::path::parent_path(path);
  if (sys::fs::real_path(directory.empty() ? "." : directory, resolved))
    return path;
  sys::path::append(resolved, sys::path::filename(path));
  return resolved;
}

Error OutputFiles::add(StringRef path,
                       function_ref<void(raw_ostream &)> write) {
  // A pipe or a device must not be replaced by a file.
  if (path == "-" ||
      (sys::fs::exists(path) && !sys::fs::is_regular_file(path))) {
    std::error_code code;
    raw_fd_ostream os(path, code);
    return code ? describeFailure("write", path, code) : fill(os, path, write);
  }
  SmallString<128> target = resolvePath(path);
  if (!targets.insert(target).second)
    return createStringError("'" + path + "' is named twice as an output");
  // An older file that was private stays so.
  ErrorOr<sys::fs::perms> mode = sys::fs::getPermissions(target);
  ErrorOr<TemporaryFile> file = TemporaryFile::create(
      sys::path::parent_path(target), ".hlo-%%%%%%%%",
      mode ? *mode : sys::fs::all_read | sys::fs::all_write);
  if (!file)
    return describeFailure("write", path, file.getError());
  return pending.emplace_back(target.str(), std::move(*file))
      .second.write(path, write);
}

Error OutputFiles::commit() {
  for (auto &[path, file] : pending)
    if (std::error_code code = file.rename(path))
      return describeFailure("write", path, code);
  pending.clear();
  return Error::success();
}
