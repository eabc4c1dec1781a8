#include "tools/hlo-run/Binding.h"

#include "compiler/Npy.h"
#include "tools/hlo-run/Inputs.h"
#include "tools/hlo-run/Ranks.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;
using llvm::Expected;

static bool needsArray(Type type) {
  return isa<ShapedType, ComplexType>(type) || type.isIntOrIndexOrFloat();
}

SmallVector<Parameter>
hlo::getArgumentParameters(FunctionOpInterface function) {
  SmallVector<Parameter> parameters;
  for (BlockArgument argument : function.getArguments()) {
    auto name = function.getArgAttrOfType<StringAttr>(argument.getArgNumber(),
                                                      "jax.arg_info");
    if (auto loc = dyn_cast<NameLoc>(argument.getLoc()); loc && !name)
      name = loc.getName();
    if (needsArray(argument.getType()))
      parameters.push_back({name ? name.str() : "", argument.getType()});
  }
  return parameters;
}

SmallVector<Parameter> hlo::getResultParameters(FunctionOpInterface function) {
  SmallVector<Parameter> parameters;
  for (auto [index, type] : llvm::enumerate(function.getResultTypes())) {
    auto name =
        function.getResultAttrOfType<StringAttr>(index, "jax.result_info");
    if (needsArray(type))
      parameters.push_back({name ? name.str() : "", type});
  }
  return parameters;
}

/// Both "a['b'][0]" and "a/b/0" become "a.b.0".
static std::string normalizeName(StringRef name) {
  SmallVector<StringRef> components;
  llvm::SplitString(name, components, "[]'\"./");
  return llvm::join(components, ".");
}

SmallVector<std::string> hlo::getOutputNames(ArrayRef<Parameter> results) {
  SmallVector<std::string> names;
  llvm::StringSet<> seen;
  for (const Parameter &result : results) {
    std::string path = normalizeName(result.name);
    StringRef name = path;
    name.consume_front("result.");
    if (name.empty() || !seen.insert(name).second)
      return {};
    names.push_back(name.str());
  }
  return names;
}

namespace {
/// The index of a parameter, and the name of its array in an archive.
using Matches = SmallVector<std::pair<size_t, StringRef>>;

class Binder {
public:
  Binder(StringRef role, ArrayRef<Parameter> parameters)
      : role(role), parameters(parameters), bound(parameters.size()) {}

  void addPositional(const Twine &source) {
    positional.push_back(source.str());
  }
  Error addNpz(const std::string &path);
  Error addSafetensors(const std::string &path);
  Expected<SmallVector<std::string>> takeSources();

private:
  size_t getSourceCount() const { return namedCount + positional.size(); }
  Matches findMatches(ArrayRef<std::string> names) const;
  void addMatches(StringRef path, const Matches &matches);
  Error addUnnamed(StringRef path, const SafetensorsFile &file);

  StringRef role;
  ArrayRef<Parameter> parameters;
  /// By parameter; empty where no name has matched.
  SmallVector<std::string> bound;
  size_t namedCount = 0;
  SmallVector<std::string> positional;
};
} // namespace

/// A file holds a subtree of the arguments, so its names lack a common prefix,
/// such as "params". This takes the prefix with the most matches.
Matches Binder::findMatches(ArrayRef<std::string> names) const {
  llvm::StringMap<SmallVector<StringRef, 1>> namesByPath;
  for (const std::string &name : names)
    namesByPath[normalizeName(name)].push_back(name);
  llvm::MapVector<std::string, Matches, llvm::StringMap<unsigned>> byPrefix;
  for (auto [index, parameter] : llvm::enumerate(parameters)) {
    std::string path =
        bound[index].empty() ? normalizeName(parameter.name) : "";
    for (StringRef suffix = path; !suffix.empty();
         suffix = suffix.split('.').second)
      if (auto found = namesByPath.find(suffix);
          found != namesByPath.end() && found->second.size() == 1)
        byPrefix[path.substr(0, path.size() - suffix.size())].push_back(
            {index, found->second.front()});
  }
  // Among subtrees of one structure, the position on the command line decides.
  auto getScore = [&](const Matches &matches) {
    return std::pair(matches.size(), matches.front().first >= getSourceCount());
  };
  Matches best;
  for (const Matches &matches : llvm::make_second_range(byPrefix))
    if (best.empty() || getScore(matches) > getScore(best))
      best = matches;
  return best;
}

void Binder::addMatches(StringRef path, const Matches &matches) {
  for (auto [index, name] : matches)
    bound[index] = (path + ":" + name).str();
  namedCount += matches.size();
}

Error Binder::addNpz(const std::string &path) {
  Expected<SmallVector<std::string>> names = listNpz(expandRank(path));
  if (!names)
    return names.takeError();
  Matches matches = findMatches(*names);
  bool hasExcess = getSourceCount() + names->size() > parameters.size();
  if (matches.size() == names->size() || (!matches.empty() && hasExcess))
    addMatches(path, matches);
  else
    for (const std::string &name : *names)
      addPositional(path + ":" + name);
  return Error::success();
}

static bool isDefaultArrayName(StringRef name) {
  return name.consume_front("arr_") && llvm::all_of(name, llvm::isDigit);
}

/// The format has no order: writers sort by type, or by name, or not at all.
Error Binder::addUnnamed(StringRef path, const SafetensorsFile &file) {
  ArrayRef<std::string> byOffset = file.getNames();
  auto byName = llvm::to_vector(byOffset);
  llvm::sort(byName, [](StringRef lhs, StringRef rhs) {
    return lhs.compare_numeric(rhs) < 0;
  });
  ArrayRef<Parameter> rest =
      parameters.drop_front(std::min(getSourceCount(), parameters.size()));
  auto fitsTypes = [&](ArrayRef<std::string> order) {
    return llvm::all_of(llvm::zip(order, rest), [&](const auto &pair) {
      return file.fits(std::get<0>(pair), std::get<1>(pair).type);
    });
  };
  ArrayRef<std::string> order = byName;
  if (order != byOffset && !llvm::all_of(order, isDefaultArrayName)) {
    if (fitsTypes(byName) == fitsTypes(byOffset))
      return makeError("the program does not name its ", role,
                       "s, and their types do not decide the order of the "
                       "tensors in '",
                       path, "'; give each as '", path, ":", order.front(),
                       "'");
    if (fitsTypes(byOffset))
      order = byOffset;
  }
  for (const std::string &name : order)
    addPositional(path + ":" + name);
  return Error::success();
}

Error Binder::addSafetensors(const std::string &path) {
  Expected<const SafetensorsFile &> file = openSafetensors(expandRank(path));
  if (!file)
    return file.takeError();
  ArrayRef<std::string> names = file->getNames();
  if (names.empty())
    return makeError("'", path, "' holds no tensor");
  if (Matches matches = findMatches(names); !matches.empty()) {
    addMatches(path, matches);
    return Error::success();
  }
  if (names.size() > 1 && !llvm::all_of(names, isDefaultArrayName))
    for (auto [parameter, source] : llvm::zip(parameters, bound))
      if (!parameter.name.empty() && source.empty())
        return makeError("no tensor of '", path, "' has the name of any ", role,
                         ": the file has names such as '", names.front(),
                         "', and the program such as ", parameter.name,
                         "; to go by position, give each as '", path, ":",
                         names.front(), "'");
  return addUnnamed(path, *file);
}

Expected<SmallVector<std::string>> Binder::takeSources() {
  if (!namedCount)
    return std::move(positional);
  // The last memrefs may be the function's outputs.
  while (bound.size() > getSourceCount() && bound.back().empty() &&
         isa<BaseMemRefType>(parameters[bound.size() - 1].type))
    bound.pop_back();
  SmallVector<size_t> unbound;
  for (auto [index, source] : llvm::enumerate(bound))
    if (source.empty())
      unbound.push_back(index);
  if (unbound.size() != positional.size()) {
    constexpr size_t kMaxListedCount = 8;
    auto names = llvm::map_to_vector(
        ArrayRef(unbound).take_front(kMaxListedCount), [&](size_t index) {
          const Parameter &parameter = parameters[index];
          return parameter.name + ": " + describeType(parameter.type);
        });
    if (unbound.size() > kMaxListedCount)
      names.push_back("...");
    return makeError("of ", bound.size(), " ", role, "s, ", namedCount,
                     " are matched by name and ", unbound.size(), " are not (",
                     llvm::join(names, ", "),
                     "), but the count given for those is ", positional.size());
  }
  for (auto [index, source] : llvm::zip(unbound, positional))
    bound[index] = std::move(source);
  return std::move(bound);
}

Expected<SmallVector<std::string>>
hlo::bindSources(StringRef role, ArrayRef<std::string> sources,
                 ArrayRef<Parameter> parameters) {
  Binder binder(role, parameters);
  for (const std::string &source : sources) {
    if (!isArchivePath(source))
      binder.addPositional(source);
    else if (Error error = isSafetensorsPath(source)
                               ? binder.addSafetensors(source)
                               : binder.addNpz(source))
      return error;
  }
  return binder.takeSources();
}
