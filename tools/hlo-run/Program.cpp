#include "tools/hlo-run/Program.h"

#include "compiler/CommandLine.h"
#include "compiler/Files.h"
#include "compiler/JaxExport.h"
#include "passes/frontend/partition/Passes.h"
#include "passes/frontend/simplify/Passes.h"
#include "tools/hlo-run/Binding.h"
#include "tools/hlo-run/Inputs.h"
#include "tools/hlo-run/Outputs.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;
using llvm::Expected;

/// The cases that a file's functions describe in their attributes.
static Expected<SmallVector<Case>> findTestCases(ModuleOp module,
                                                 const RunOptions &options) {
  SmallVector<Case> cases;
  for (auto function : module.getOps<FunctionOpInterface>()) {
    if (!function.isPublic() || function.isExternal() ||
        (!options.only.function.empty() &&
         function.getName() != options.only.function))
      continue;
    Case test{function.getName().str()};
    for (auto [name, list] : {std::pair("hlo.inputs", &test.inputs),
                              std::pair("hlo.expect", &test.expected)}) {
      Attribute value = function->getAttr(name);
      auto literals = dyn_cast_if_present<ArrayAttr>(value);
      if (value &&
          !(literals && llvm::all_of(literals, llvm::IsaPred<StringAttr>)))
        return makeError(name, " of @", test.function,
                         " must be a list of strings, as [\"1,2\", \"3,4\"]");
      if (literals)
        for (StringRef literal : literals.getAsValueRange<StringAttr>())
          list->push_back(literal.str());
    }
    test.tolerance = options.only.tolerance.value_or(Tolerance());
    if (auto relative = function->getAttrOfType<FloatAttr>("hlo.rtol"))
      test.tolerance->relative = relative.getValueAsDouble();
    if (auto absolute = function->getAttrOfType<FloatAttr>("hlo.atol"))
      test.tolerance->absolute = absolute.getValueAsDouble();
    if (!test.expected.empty() || options.baselinePath)
      cases.push_back(std::move(test));
  }
  if (cases.empty())
    return makeError("no public function has an hlo.expect to test");
  return cases;
}

/// A serialized JAX export also takes an input for each argument of the Python
/// function, of which its module lacks the unused ones.
static void dropUnusedInputs(StringRef path, SmallVector<std::string> &inputs) {
  if (!llvm::sys::fs::is_regular_file(path))
    return;
  auto file = llvm::expectedToOptional(readFile(path));
  auto exported = JaxExport::parse(file ? (*file)->getBuffer() : "");
  if (exported && exported->argumentCount == inputs.size())
    inputs = llvm::to_vector_of<std::string>(llvm::map_range(
        exported->keptArguments, [&](size_t index) { return inputs[index]; }));
}

/// Resolves the archives among the job's files.
static Error bindFiles(Case &job, FunctionOpInterface function,
                       StringRef programPath) {
  SmallVector<Parameter> arguments = getArgumentParameters(function);
  SmallVector<Parameter> results = getResultParameters(function);
  if (Error error =
          bindSources("argument", job.inputs, arguments).moveInto(job.inputs))
    return error;
  if (job.inputs.size() > arguments.size())
    dropUnusedInputs(programPath, job.inputs);
  if (isSingleArchive(job.outputs) && isSafetensorsPath(job.outputs.front()))
    if (SmallVector<std::string> names = getOutputNames(results);
        !names.empty()) {
      for (std::string &name : names)
        name = job.outputs.front() + ":" + name;
      job.outputs = std::move(names);
    }
  return bindSources("result", job.expected, results).moveInto(job.expected);
}

static Error chooseCases(ModuleOp module, const RunOptions &run,
                         SmallVector<Case> &cases) {
  if (run.test)
    return findTestCases(module, run).moveInto(cases);
  Case &job = cases.emplace_back(run.only);
  if (Error error =
          Compiler::findEntry(module, run.only.function).moveInto(job.function))
    return error;
  return bindFiles(job, module.lookupSymbol<FunctionOpInterface>(job.function),
                   run.path);
}

/// Gives a function's dynamic arguments the shapes of its inputs.
static Error specialize(Compiler &compiler, ModuleOp module, const Case &job,
                        bool areLiterals) {
  auto function = module.lookupSymbol<func::FuncOp>(job.function);
  if (!function || function.getNumArguments() != job.inputs.size())
    return makeError("--specialize needs a program that is not lowered yet, "
                     "and an --input for each argument of @",
                     job.function);
  SmallVector<Type> types(function.getArgumentTypes());
  SmallVector<Array> inputs;
  if (Error error = readArrays("input", job.inputs, types, areLiterals, inputs))
    return error;
  // An input that does not fit is reported by the call.
  for (auto [type, input] : llvm::zip(types, inputs))
    if (auto tensor = dyn_cast<TensorType>(type); tensor && input.fits(type))
      type = RankedTensorType::get(input.shape, tensor.getElementType());
  return compiler.diagnose([&] { return refineArguments(function, types); });
}

Error Program::load(const RunOptions &run, StringRef path,
                    const CompileOptions &options, SmallVector<Case> &cases) {
  if (Error error = Compiler::create(options).moveInto(compiler))
    return error;
  if (Error error = applyDebuggingFlags(*compiler, timing))
    return error;

  Clock::time_point start = Clock::now();
  if (Error error = compiler->load(path).moveInto(module))
    return error;
  if (cases.empty())
    if (Error error = chooseCases(*module, run, cases))
      return error;
  if (run.specialize)
    for (const Case &job : cases)
      if (Error error = specialize(*compiler, *module, job, run.test))
        return error;
  entries = llvm::map_to_vector(cases, [](auto &c) { return c.function; });
  if (Error error = fitToRanks(*compiler, *module, entries))
    return error;
  for (Case &job : cases) {
    Operation *function = module->lookupSymbol(job.function);
    job.argumentShards = Shards(function, kArgumentShards);
    job.resultShards = Shards(function, kResultShards);
  }
  compileMilliseconds = getMillisecondsSince(start);
  return Error::success();
}

Error Program::compile() {
  OwningOpRef<ModuleOp> source = std::move(module);
  Clock::time_point start = Clock::now();
  if (Error error = compiler->compile(*source, entries).moveInto(functions))
    return error;
  compileMilliseconds += getMillisecondsSince(start);
  return Error::success();
}
