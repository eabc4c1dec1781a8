#include "passes/fusion/Passes.h"

#include "passes/support/Attributes.h"
#include "passes/support/Json.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_DRAWKERNELSPASS
#include "passes/fusion/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;

/// A Graphviz string that shows `text` as it is.
static std::string quote(StringRef text) {
  std::string quoted = "\"";
  for (char c : text) {
    if (c == '\n')
      quoted += "\\n";
    else if (c == '&')
      quoted += "&amp;";
    else if (c == '"' || c == '\\')
      quoted += {'\\', c};
    else
      quoted += c;
  }
  return quoted + '"';
}

/// A line for each nest: its extents, and how many of each op it computes.
static std::string describe(kernel::LaunchOp launch) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (auto nest : launch.getOps<kernel::ParallelOp>()) {
    os << '[';
    llvm::interleaveComma(nest.getStaticExtents(), os, [&](int64_t extent) {
      os << (ShapedType::isDynamic(extent) ? "?" : Twine(extent).str());
    });
    os << ']';
    llvm::MapVector<StringRef, int> counts;
    nest.getBody()->walk([&](Operation *op) {
      if (op->getNumResults() && !op->hasTrait<OpTrait::ConstantLike>() &&
          !isa<kernel::LoadOp>(op) && !op->getResult(0).getType().isIndex())
        ++counts[op->getName().stripDialect()];
    });
    for (auto [name, count] : counts)
      os << ' ' << (count > 1 ? Twine(count).str() + "*" : "") << name;
    os << '\n';
  }
  return text;
}

/// By `hlo.name`, each kernel's fraction of the time in a Chrome trace.
static llvm::Expected<llvm::StringMap<double>> readTimeShares(StringRef path) {
  auto makeError = [&](const Twine &reason) {
    return llvm::createStringError("cannot use the profile '" + path +
                                   "': " + reason);
  };
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return makeError(buffer.getError().message());
  StringRef text = (*buffer)->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  llvm::Expected<llvm::json::Value> trace = hlo::parseJson(text);
  if (!trace)
    return makeError("it is not JSON: " + toString(trace.takeError()));
  const llvm::json::Object *root = trace->getAsObject();
  const llvm::json::Array *events =
      root ? root->getArray("traceEvents") : nullptr;
  if (!events)
    return makeError("it has no traceEvents; write it with hlo-run "
                     "--profile=FILE");
  llvm::StringMap<double> shares;
  double total = 0;
  for (const llvm::json::Value &value : *events) {
    const llvm::json::Object *event = value.getAsObject();
    double duration = event ? event->getNumber("dur").value_or(0) : 0;
    if (duration <= 0)
      continue;
    shares[event->getString("name").value_or("")] += duration;
    total += duration;
  }
  for (auto &entry : shares)
    entry.second /= total;
  return shares;
}

namespace {
class Drawing {
public:
  Drawing(raw_ostream &os, const llvm::StringMap<double> &timeShares)
      : os(os), timeShares(timeShares) {}

  size_t colouredCount = 0;

  void drawCluster(Operation *op, StringRef title) {
    os << "subgraph cluster_" << nextId++ << " { label=" << quote(title)
       << '\n';
    for (Region &region : op->getRegions()) {
      for (Block &block : region) {
        for (BlockArgument argument : block.getArguments())
          if (isa<TensorType>(argument.getType()))
            nodes[argument] = drawNode(
                "argument " + Twine(argument.getArgNumber()), "ellipse");
        for (Operation &inner : block)
          draw(&inner);
      }
    }
    os << "}\n";
  }

  void drawEdges() {
    for (auto [tensor, reader] : edges)
      if (nodes.contains(tensor))
        os << nodes[tensor] << " -> " << reader
           << " [label=" << quote(llvm::formatv("{0}", tensor.getType()).str())
           << "]\n";
  }

private:
  int drawNode(const Twine &label, StringRef shape, StringRef style = "") {
    os << nextId << " [shape=" << shape << " label=" << quote(label.str())
       << style << "]\n";
    return nextId++;
  }

  int drawLaunch(kernel::LaunchOp launch) {
    auto name = launch->getAttrOfType<StringAttr>(hlo::kKernelNameAttrName);
    if (!name)
      return drawNode(describe(launch), "box");
    auto found = timeShares.find(name);
    if (found == timeShares.end())
      return drawNode(name.getValue() + "\n" + describe(launch), "box");
    ++colouredCount;
    // From white to red. The root keeps small shares visible.
    std::string style = llvm::formatv(" style=filled fillcolor=\"0 {0:F3} 1\"",
                                      0.85 * std::sqrt(found->second));
    return drawNode(llvm::formatv("{0}: {1:P1}\n{2}", name.getValue(),
                                  found->second, describe(launch)),
                    "box", style);
  }

  void draw(Operation *op) {
    auto isTensor = [](Value value) {
      return isa<TensorType>(value.getType());
    };
    auto launch = dyn_cast<kernel::LaunchOp>(op);
    StringRef name = op->getName().getStringRef();
    if (!launch && op->getNumRegions())
      drawCluster(op, name);
    if (isa<tensor::EmptyOp>(op) ||
        (llvm::none_of(op->getOperands(), isTensor) &&
         llvm::none_of(op->getResults(), isTensor)))
      return;
    int node = launch ? drawLaunch(launch) : drawNode(name, "ellipse");
    for (Value result : llvm::make_filter_range(op->getResults(), isTensor))
      nodes[result] = node;
    for (Value operand : op->getOperands())
      edges.insert({operand, node});
    if (launch)
      launch.walk(
          [&](kernel::LoadOp load) { edges.insert({load.getBuffer(), node}); });
  }

  raw_ostream &os;
  const llvm::StringMap<double> &timeShares;
  int nextId = 0;
  DenseMap<Value, int> nodes;
  SetVector<std::pair<Value, int>> edges;
};

struct DrawKernels final : hlo::impl::DrawKernelsPassBase<DrawKernels> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (llvm::Error error = writeGraph()) {
      emitError(getOperation().getLoc()) << toString(std::move(error));
      signalPassFailure();
    }
  }

  llvm::Error writeGraph() {
    llvm::StringMap<double> timeShares;
    if (!profile.empty())
      if (llvm::Error error = readTimeShares(profile).moveInto(timeShares))
        return error;
    return llvm::writeToOutput(file, [&](raw_ostream &os) {
      os << "digraph {\n";
      Drawing drawing(os, timeShares);
      for (auto function : getOperation().getOps<func::FuncOp>())
        if (!function.isExternal())
          drawing.drawCluster(function, function.getName());
      drawing.drawEdges();
      os << "}\n";
      if (!profile.empty() && !drawing.colouredCount)
        emitWarning(UnknownLoc::get(&getContext()))
            << "the profile '" << profile
            << "' names no kernel of this program";
      return llvm::Error::success();
    });
  }
};
} // namespace
