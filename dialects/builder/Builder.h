// Builds HLO programs from C++. Each dialect's header in this directory has a
// function for each op, which works on the handles declared here.

#ifndef HLO_DIALECTS_BUILDER_BUILDER_H
#define HLO_DIALECTS_BUILDER_BUILDER_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"

namespace mlir::hlo {
class GraphBuilder;

/// A value under construction. It is empty if its op could not be built.
class Handle {
public:
  Handle(GraphBuilder &builder, Value value)
      : builder(&builder), value(value) {}

  explicit operator bool() const { return bool(value); }
  GraphBuilder &getBuilder() const { return *builder; }
  Value getValue() const { return value; }
  Type getType() const { return value ? value.getType() : Type(); }

private:
  GraphBuilder *builder;
  Value value;
};

/// A list of handles. Among an op's results or a region's arguments, an index
/// past the end is the builder's error, and gives an empty handle.
class Handles {
public:
  Handles() = default;
  Handles(Handle handle) : Handles(ArrayRef<Handle>(handle)) {}
  Handles(std::initializer_list<Handle> list)
      : Handles(ArrayRef<Handle>(list)) {}
  Handles(ArrayRef<Handle> list);
  Handles(GraphBuilder &builder, ValueRange values);

  Handle operator[](size_t index) const;
  size_t size() const { return handles.size(); }
  const Handle *begin() const { return handles.begin(); }
  const Handle *end() const { return handles.end(); }

private:
  GraphBuilder *builder = nullptr;
  SmallVector<Handle, 2> handles;
};

/// Fills a region: gets its arguments, and gives what it returns.
using Body = function_ref<Handles(const Handles &)>;
/// Rows of integers, such as a pair of paddings for each dimension.
using Table = ArrayRef<SmallVector<int64_t>>;

/// Builds one module. After the first error it builds nothing more, so that a
/// caller need only check the outcome of `finish`.
class GraphBuilder {
public:
  /// Loads the dialects that it builds into `context`.
  explicit GraphBuilder(MLIRContext &context);
  GraphBuilder(const GraphBuilder &) = delete;
  ~GraphBuilder();

  /// Adds a function, whose result types are those that `body` returns.
  void addFunction(StringRef name, TypeRange arguments, Body body,
                   ArrayRef<NamedAttribute> attributes = {});
  /// Sets the location of the ops that follow.
  void setLocation(Location loc) { builder.setLoc(loc); }
  /// Records an error, unless there is one already.
  void fail(const Twine &message);
  bool hasFailed() const { return error.has_value(); }
  /// The verified module, or the first error. The builder is then spent.
  llvm::Expected<OwningOpRef<ModuleOp>> finish();

private:
  friend class OpRequest;

  /// Runs `body` in a new block, and ends that with the op `terminator`.
  void fill(Region &region, TypeRange arguments, Body body,
            StringRef terminator);
  /// The values of `handles`, if all can be used here.
  SmallVector<Value> getValues(const Handles &handles);
  /// Runs `action`, and makes what it reports the builder's error.
  void attempt(StringRef what, function_ref<LogicalResult()> action);

  ImplicitLocOpBuilder builder;
  OwningOpRef<ModuleOp> module;
  /// The regions of an op that failed, which handles may still point into.
  SmallVector<std::unique_ptr<Region>> abandoned;
  std::optional<std::string> error;
};

/// The parts of one op, which the generated functions gather.
class OpRequest {
public:
  OpRequest(GraphBuilder &graph, StringRef name);

  Builder &getBuilder() { return graph.builder; }
  Attribute getTable(StringRef name, Table rows);
  Attribute getFlags(ArrayRef<bool> flags);
  template <typename Attr, typename Enum>
  Attribute getArray(ArrayRef<Enum> values) {
    SmallVector<Attribute> attrs;
    for (Enum value : values)
      attrs.push_back(Attr::get(state.getContext(), value));
    return getBuilder().getArrayAttr(attrs);
  }

  void addOperands(const Handles &operands, StringRef expected,
                   bool (*isValid)(Type));
  void addAttribute(StringRef name, Attribute value);
  void addRegions(ArrayRef<Body> regions) {
    llvm::append_range(bodies, regions);
  }
  /// Without this, the result types are inferred.
  void setTypes(TypeRange types);
  /// Builds and verifies the op.
  Handles create();

private:
  void fail(const Twine &message);
  SmallVector<Type> getRegionArguments();

  GraphBuilder &graph;
  OperationState state;
  SmallVector<int32_t> groupSizes;
  SmallVector<Body> bodies;
  bool hasTypes = false;
};
} // namespace mlir::hlo

#endif // HLO_DIALECTS_BUILDER_BUILDER_H
