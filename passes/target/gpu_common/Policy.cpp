#include "passes/target/gpu_common/Policy.h"

#include "passes/target/gpu_common/MathOps.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::hlo::device;

/// A dialect that is not loaded cannot list its ops, and has none in the IR.
static bool namesOpOrDialect(StringRef name, MLIRContext *context) {
  auto [dialect, op] = name.split('.');
  if (!context->getLoadedDialect(dialect))
    return llvm::is_contained(context->getAvailableDialects(), dialect);
  return name == dialect || context->isOperationRegistered(name);
}

static LogicalResult parseNames(ArrayRef<std::string> names, StringRef option,
                                llvm::StringSet<> &result, Location loc) {
  for (StringRef name : names) {
    if (!namesOpOrDialect(name, loc.getContext()))
      return emitError(loc)
             << option << "=" << name << " names neither an op nor a dialect";
    result.insert(name);
  }
  return success();
}

static FailureOr<MathChoice> parseMathChoice(StringRef entry, Location loc) {
  auto [op, way] = entry.split(':');
  if (!isChoosableMathOp(op))
    return emitError(loc) << "math=" << entry << ": '" << op
                          << "' is not a math function of floats";
  if (way.size() > 1 && way.consume_front("@"))
    return MathChoice{MathChoice::Function, way.str()};
  auto kind = llvm::StringSwitch<MathChoice::Kind>(way)
                  .Case("library", MathChoice::Library)
                  .Case("intrinsic", MathChoice::Intrinsic)
                  .Case("inline", MathChoice::Inline)
                  .Default(MathChoice::Default);
  if (kind == MathChoice::Default)
    return emitError(loc) << "math=" << entry << ": expected '" << op
                          << ":' and library, intrinsic, inline or @function";
  return MathChoice{kind, ""};
}

FailureOr<Policy> Policy::parse(ArrayRef<std::string> keep,
                                ArrayRef<std::string> forbid,
                                ArrayRef<std::string> math, Location loc) {
  Policy policy;
  if (failed(parseNames(keep, "keep", policy.kept, loc)) ||
      failed(parseNames(forbid, "forbid", policy.forbidden, loc)))
    return failure();
  for (StringRef name : keep)
    if (policy.forbidden.contains(name))
      return emitError(loc) << "'" << name << "' is in both keep= and forbid=";
  for (StringRef entry : math) {
    FailureOr<MathChoice> choice = parseMathChoice(entry, loc);
    if (failed(choice))
      return failure();
    StringRef op = entry.split(':').first;
    if (!policy.math.try_emplace(op, *choice).second)
      return emitError(loc) << "math= names '" << op << "' twice";
  }
  return policy;
}

static bool selects(const llvm::StringSet<> &names,
                    const llvm::StringSet<> &opposite, OperationName name) {
  return !names.empty() && (names.contains(name.getStringRef()) ||
                            (names.contains(name.getDialectNamespace()) &&
                             !opposite.contains(name.getStringRef())));
}

bool Policy::keeps(OperationName name) const {
  return selects(kept, forbidden, name);
}

bool Policy::forbids(OperationName name) const {
  return selects(forbidden, kept, name);
}

LogicalResult Policy::checkForbidden(Operation *root) const {
  LogicalResult result = success();
  if (!forbidden.empty())
    root->walk([&](Operation *op) {
      if (op != root && forbids(op->getName()))
        result = op->emitOpError("is forbidden by the option forbid=");
    });
  return result;
}
