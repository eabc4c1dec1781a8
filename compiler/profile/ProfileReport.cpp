#include "compiler/profile/ProfileReport.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::hlo;

using TableRow = SmallVector<std::string, 8>;

/// Divides `value` by 1000 for each step through `units`.
static std::string formatWithUnit(double value, ArrayRef<StringRef> units) {
  for (; value >= 999.5 && units.size() > 1; value /= 1000)
    units = units.drop_front();
  int decimalCount = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
  return llvm::formatv("{0} {1}", llvm::format("%.*f", decimalCount, value),
                       units.front());
}

std::string hlo::formatDuration(double nanoseconds) {
  return formatWithUnit(nanoseconds, {"ns", "us", "ms", "s"});
}

static std::string formatRate(double count, double nanoseconds) {
  if (count <= 0 || nanoseconds <= 0)
    return "-";
  return formatWithUnit(count / nanoseconds * 1e6, {"k", "M", "G", "T", "P"});
}

static std::string formatCount(double count) {
  return std::isnan(count) ? "-" : llvm::formatv("{0:F0}", count).str();
}

static std::string formatPercentage(double part, double whole) {
  return part >= 0 && whole > 0
             ? llvm::formatv("{0:F1}%", 100 * part / whole).str()
             : "-";
}

/// A path outside the working directory is cut to its file name.
static std::string formatSource(const KernelInfo &kernel, StringRef directory) {
  if (kernel.sourceLines.empty())
    return "-";
  StringRef line = kernel.sourceLines.front();
  if (!line.consume_front(directory) && llvm::sys::path::is_absolute(line))
    line = llvm::sys::path::filename(line);
  return line.str();
}

/// The first two columns are text, and the others numbers.
static void printAligned(ArrayRef<TableRow> rows, raw_ostream &os) {
  SmallVector<size_t> widths(rows.front().size());
  for (const TableRow &row : rows)
    for (auto [width, cell] : llvm::zip(widths, row))
      width = std::max(width, cell.size());
  for (const TableRow &row : rows) {
    for (auto [index, cell] : llvm::enumerate(row))
      os << (index ? "  " : "")
         << (index < 2 ? llvm::left_justify(cell, widths[index])
                       : llvm::right_justify(cell, widths[index]));
    os << "\n";
  }
}

void hlo::printProfileTable(const Profile &profile, unsigned programCallCount,
                            raw_ostream &os) {
  SmallString<128> directory;
  (void)llvm::sys::fs::current_path(directory);
  directory += "/";
  double nanoseconds = 0, bytes = 0;
  bool hasEstimates = false;
  for (const KernelProfile &row : profile.kernels) {
    nanoseconds += row.nanoseconds;
    bytes += std::isnan(row.bytes) ? 0 : row.bytes;
    hasEstimates |= row.isEstimated;
  }

  SmallVector<TableRow, 0> rows = {{"kernel", "source", "calls"}};
  if (profile.hasDeviceCounts)
    rows.back().append({"share", "FLOPs", "bytes"});
  else
    rows.back().append({"time", "share", "FLOP/s", "bytes/s"});
  for (const KernelProfile &row : profile.kernels) {
    rows.push_back({row.kernel->name, formatSource(*row.kernel, directory),
                    std::to_string(row.callCount)});
    std::string prefix = row.isEstimated ? "~" : "";
    if (profile.hasDeviceCounts)
      rows.back().append({prefix + formatPercentage(row.bytes, bytes),
                          formatCount(row.flops), formatCount(row.bytes)});
    else
      rows.back().append(
          {prefix + formatDuration(row.nanoseconds),
           formatPercentage(row.nanoseconds, profile.nanoseconds),
           formatRate(row.flops, row.nanoseconds),
           formatRate(row.bytes, row.nanoseconds)});
  }
  printAligned(rows, os);

  StringRef calls = programCallCount == 1 ? "call" : "calls";
  if (profile.hasDeviceCounts)
    os << llvm::formatv("the emulator's counts for {0} {1} of the program; "
                        "shares are of the bytes\n",
                        programCallCount, calls);
  else
    os << llvm::formatv("total: {0}, or {1} of the {2} in {3} {4} of the "
                        "program\n",
                        formatDuration(nanoseconds),
                        formatPercentage(nanoseconds, profile.nanoseconds),
                        formatDuration(profile.nanoseconds), programCallCount,
                        calls);
  if (hasEstimates)
    os << "~ measured together with other kernels, and divided by estimated "
          "work\n";
}

static StringRef getCategory(KernelKind kind) {
  switch (kind) {
  case KernelKind::Kernel:
    return "kernel";
  case KernelKind::Library:
    return "library";
  case KernelKind::Copy:
    return "copy";
  case KernelKind::Loop:
    return "loop";
  }
  llvm_unreachable("unknown KernelKind");
}

static std::string toValidUtf8(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

static void writeEventArguments(const TraceEvent &event,
                                llvm::json::OStream &json) {
  const KernelInfo &kernel = *event.kernel;
  if (!kernel.sourceLines.empty())
    json.attribute("source", toValidUtf8(kernel.sourceLines.front()));
  if (event.callCount != 1)
    json.attribute("calls", event.callCount);
  if (event.isEstimated)
    json.attribute("estimated", true);
  if (kernel.flops > 0)
    json.attribute("flops", kernel.flops * event.callCount);
  if (kernel.bytes > 0)
    json.attribute("bytes", kernel.bytes * event.callCount);
}

static void writeEvent(const TraceEvent &event, raw_ostream &os) {
  llvm::json::OStream json(os);
  auto writeMicroseconds = [&](StringRef key, double nanoseconds) {
    json.attributeBegin(key);
    json.rawValue(llvm::formatv("{0:F4}", nanoseconds / 1000).str());
    json.attributeEnd();
  };
  json.object([&] {
    json.attribute("name", toValidUtf8(event.kernel->name));
    json.attribute("cat", getCategory(event.kernel->kind));
    json.attribute("ph", "X");
    writeMicroseconds("ts", event.beginNanoseconds);
    writeMicroseconds("dur", event.nanoseconds);
    json.attribute("pid", 0);
    json.attribute("tid", 0);
    json.attributeObject("args", [&] { writeEventArguments(event, json); });
  });
}

void hlo::writeChromeTrace(const Profiler &profiler, raw_ostream &os) {
  // An event on each line, for line-based tools.
  os << "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
  llvm::ListSeparator separator(",\n");
  profiler.forEachEvent(
      [&](const TraceEvent &event) { writeEvent(event, os << separator); });
  os << "\n]}\n";
}
