// Finds a pipeline by its name, and reads its options.

#include "passes/pipelines/Stages.h"
#include "passes/support/Spelling.h"

using namespace mlir;
using namespace mlir::hlo;

void PipelineOptions::apply(const PipelineSettings &settings) {
  compileFrom = settings.compileFrom;
  fastPaths = settings.fastPaths;
  triple = settings.triple;
  cpu = settings.cpu;
  features = settings.features;
}

/// The names in "a=1 b={x y} c".
static SmallVector<StringRef> getOptionNames(StringRef text) {
  SmallVector<StringRef> names;
  int depth = 0;
  for (StringRef word : llvm::split(text, ' ')) {
    if (depth == 0 && !word.empty())
      names.push_back(word.split('=').first);
    depth += word.count('{') - word.count('}');
  }
  return names;
}

llvm::Error PipelineOptions::parse(StringRef text) {
  if (succeeded(parseFromString(text, llvm::nulls())))
    return llvm::Error::success();
  SmallVector<StringRef> known;
  for (const auto &entry : OptionsMap)
    known.push_back(entry.second->ArgStr);
  llvm::sort(known);
  for (StringRef name : getOptionNames(text))
    if (!llvm::is_contained(known, name))
      return llvm::createStringError(
          describeUnknownName("option", name, known));
  return llvm::createStringError("invalid options '" + text + "'");
}

static llvm::StringMap<PipelineBuilder> &getPipelineBuilders() {
  static llvm::StringMap<PipelineBuilder> builders;
  return builders;
}

llvm::Error hlo::buildTargetPipeline(OpPassManager &pm, StringRef name,
                                     const PipelineSettings &settings,
                                     StringRef text) {
  PipelineBuilder build = getPipelineBuilders().lookup(name);
  if (!build)
    return llvm::createStringError("no pipeline is named " + name);
  if (llvm::Error error = build(pm, settings, text))
    return llvm::createStringError(name + ": " + toString(std::move(error)));
  return llvm::Error::success();
}

void hlo::registerPipelineBuilder(
    StringRef name, StringRef description, PipelineBuilder build,
    std::function<void(function_ref<void(const mlir::detail::PassOptions &)>)>
        showOptions) {
  getPipelineBuilders()[name] = std::move(build);
  registerPassPipeline(
      name, description,
      [name](OpPassManager &pm, StringRef text,
             function_ref<LogicalResult(const Twine &)> reportError) {
        if (llvm::Error error = buildTargetPipeline(pm, name, {}, text))
          return reportError(toString(std::move(error)) + "\n");
        return success();
      },
      std::move(showOptions));
}
