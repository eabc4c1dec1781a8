// mlir-opt suggests a name for a mistyped flag, but not for a pass in
// --pass-pipeline or for a pass's option. This does, before mlir-opt reads
// them.

#include "passes/support/Spelling.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
namespace cl = llvm::cl;

static ArrayRef<char *> commandLine;

__attribute__((constructor)) static void keepCommandLine(int argc,
                                                         char **argv) {
  commandLine = ArrayRef(argv, argc).drop_front();
}

[[noreturn]] static void stop(const Twine &message) {
  llvm::errs() << "error: " << message << "\n";
  std::_Exit(1);
}

/// A pass keeps its options to itself, but each option knows its siblings.
static SmallVector<std::string> getOptionNames(const PassInfo &info) {
  OpPassManager pm(OpPassManager::Nesting::Implicit);
  (void)info.addToPipeline(pm, "", [](const Twine &) { return failure(); });
  Pass::Option<bool> probe(*pm.begin(), "<probe>");
  SmallVector<std::string> names;
  for (const auto &entry : (*probe.Subs.begin())->OptionsMap)
    if (entry.second != &probe)
      names.push_back(entry.second->ArgStr.str());
  llvm::sort(names);
  return names;
}

static void checkOptions(StringRef pass, StringRef options) {
  const PassInfo *info = PassInfo::lookup(pass);
  if (!info)
    return;
  OpPassManager pm(OpPassManager::Nesting::Implicit);
  (void)info->addToPipeline(pm, options, [&](const Twine &message) {
    std::string text = message.str();
    StringRef name = StringRef(text).split("no such option ").second.trim();
    if (name.empty())
      stop(pass + ": invalid options '" + options + "'");
    SmallVector<std::string> known = getOptionNames(*info);
    stop(pass + ": " +
         hlo::describeUnknownName("option", name,
                                  llvm::to_vector_of<StringRef>(known)));
    return failure();
  });
}

static bool isPassOrPipeline(StringRef name) {
  return PassInfo::lookup(name) || PassPipelineInfo::lookup(name);
}

static void checkPipeline(StringRef text) {
  // A name, then its options or the bracket that makes it an op's name.
  llvm::Regex element(
      "^[ \t\n,)]*([-_.[:alnum:]]+)[ \t\n]*([(]|[{]([^{}]*)[}])?");
  for (SmallVector<StringRef> match; element.match(text, &match);) {
    text = text.drop_front(match[0].size());
    if (match[2] == "(")
      continue;
    checkOptions(match[1], match[3]);
    if (isPassOrPipeline(match[1]))
      continue;
    SmallVector<StringRef> known;
    for (const auto &entry : cl::getRegisteredOptions())
      if (isPassOrPipeline(entry.first))
        known.push_back(entry.first);
    stop(hlo::describeUnknownName("pass", match[1], known));
  }
}

static void checkCommandLine() {
  for (StringRef argument : commandLine) {
    if (!argument.starts_with("-"))
      continue;
    auto [flag, value] = argument.ltrim('-').split('=');
    if (flag == "pass-pipeline" || flag == "p")
      checkPipeline(value);
    else if (!value.empty())
      checkOptions(flag, value);
  }
}

static cl::opt<bool>
    check("hlo-check-spelling", cl::ReallyHidden,
          cl::callback([](const bool &) { checkCommandLine(); }));
