#include "tools/hlo-tune/WorkerProcess.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::hlo;

llvm::Error WorkerProcess::start() {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
    return llvm::errorCodeToError(llvm::errnoAsErrorCode());
  fcntl(sockets[0], F_SETFD, FD_CLOEXEC);
  std::string flag = llvm::formatv("--{0}={1}", kWorkerFlagName, sockets[1]);
  auto arguments = llvm::to_vector_of<StringRef>(commandLine);
  arguments.insert(arguments.begin() + 1, flag);
  // What the program prints, it would print for each candidate.
  StringRef nullDevice = "";
  std::string reason;
  process = llvm::sys::ExecuteNoWait(
      llvm::sys::fs::getMainExecutable(commandLine.front(), nullptr), arguments,
      std::nullopt, {nullDevice, nullDevice, nullDevice}, 0, &reason);
  close(sockets[1]);
  if (process.Pid == llvm::sys::ProcessInfo::InvalidPid) {
    close(sockets[0]);
    return llvm::createStringError(reason);
  }
  socket = sockets[0];
  return llvm::Error::success();
}

std::string WorkerProcess::stop() {
  std::string reason;
  if (!isRunning())
    return reason;
  kill(process.Pid, SIGKILL);
  close(std::exchange(socket, -1));
  int status = llvm::sys::Wait(process, std::nullopt, &reason).ReturnCode;
  return reason.empty() ? "exit status " + std::to_string(status) : reason;
}

std::optional<TimingResponse>
WorkerProcess::measure(const TimingRequest &request,
                       function_ref<bool()> shouldWait) {
  constexpr int kPollMilliseconds = 100;
  auto makeFailure = [](const Twine &reason) {
    return TimingResponse{reason.str(), {}};
  };
  if (!isRunning())
    if (llvm::Error error = start())
      return makeFailure("cannot start a process: " +
                         toString(std::move(error)));

  std::string line;
  bool isConnected = sendMessage(socket, request);
  while (!line.ends_with('\n')) {
    // First, since a signal from the terminal reaches the worker too.
    if (!shouldWait()) {
      stop();
      return std::nullopt;
    }
    if (!isConnected)
      return makeFailure("the process that ran it ended: " + stop());
    pollfd descriptor = {socket, POLLIN, 0};
    if (poll(&descriptor, 1, kPollMilliseconds) <= 0)
      continue;
    char buffer[16384];
    ssize_t count = read(socket, buffer, sizeof(buffer));
    isConnected = count > 0;
    if (isConnected)
      line.append(buffer, count);
  }
  auto response = llvm::json::parse<TimingResponse>(line);
  if (!response)
    return makeFailure(toString(response.takeError()));
  // A fault may have left the device unusable, or the heap corrupt.
  if (!response->error.empty())
    stop();
  return std::move(*response);
}
