// Lays constant weights out, at compile time, as their register tile reads
// them.

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "passes/cpu/schedule/LaunchRewriter.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

/// The value of `buffer`, if it is a constant tensor or global.
static Attribute getConstantValue(Value buffer, SymbolTable *symbols) {
  if (auto constant = buffer.getDefiningOp<arith::ConstantOp>())
    return constant.getValue();
  auto source = buffer.getDefiningOp<memref::GetGlobalOp>();
  if (!source)
    return {};
  auto global = symbols
                    ? symbols->lookup<memref::GlobalOp>(source.getName())
                    : SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                          source, source.getNameAttr());
  return global ? global.getConstantInitValue() : Attribute();
}

/// The elements of a constant, if they are stored as they will be in memory.
static ArrayRef<char> getBytes(Attribute value, ShapedType type) {
  ArrayRef<char> bytes;
  if (auto dense = dyn_cast_or_null<DenseIntOrFPElementsAttr>(value))
    bytes = dense.getRawData();
  else if (auto resource = dyn_cast_or_null<DenseResourceElementsAttr>(value))
    bytes = resource.getData();
  int64_t size = type.getNumElements() * getElementBytes(type.getElementType());
  return static_cast<int64_t>(bytes.size()) == size ? bytes : ArrayRef<char>();
}

/// Copies a strided box of `Element`s to `next`, in row-major order.
template <typename Element>
static void gather(const Element *from, ArrayRef<int64_t> shape,
                   ArrayRef<int64_t> strides, Element *&next) {
  for (int64_t i = 0; i < shape.front(); ++i, from += strides.front()) {
    if (shape.size() == 1)
      *next++ = *from;
    else
      gather(from, shape.drop_front(), strides.drop_front(), next);
  }
}

template <size_t Bytes>
static void gatherBytes(const char *from, ArrayRef<int64_t> shape,
                        ArrayRef<int64_t> strides, char *to) {
  using Element = std::array<char, Bytes>;
  auto *next = reinterpret_cast<Element *>(to);
  gather(reinterpret_cast<const Element *>(from), shape, strides, next);
}

/// The load of the operand that `vectorLoop` walks, if only one of them has it.
static LoadOp getVectorOperand(ParallelOp nest, Value vectorLoop) {
  std::optional<Contraction> contraction = findContraction(nest);
  if (!contraction || !vectorLoop)
    return {};
  auto loads = llvm::filter_to_vector<2>(contraction->loads, [&](LoadOp load) {
    return llvm::is_contained(load.getIndices(), vectorLoop);
  });
  return loads.size() == 1 ? loads[0] : LoadOp();
}

bool LaunchRewriter::hasConstantOperand(const Member &main,
                                        Value vectorLoop) const {
  LoadOp load = getVectorOperand(main.nest, vectorLoop);
  return load && getConstantValue(load.getBuffer(), symbols);
}

std::string LaunchRewriter::findPanelConflict(const Member &main,
                                              Value vectorLoop,
                                              int64_t width) const {
  LoadOp load = getVectorOperand(main.nest, vectorLoop);
  if (!load)
    return "the loop with lanes must be one that only one operand varies with";
  if (!getConstantValue(load.getBuffer(), symbols))
    return "the operand that is read in vectors is not a constant";
  if (loops.nests.size() > 1 ||
      loops.sharedCount != loops.nests[0].parallelCount)
    return "the nest shares its kernel with others";
  if (!load.getType().isIntOrFloat() || load.getType().isInteger(1) ||
      getElementBytes(load.getType()) > 8)
    return "the constant's elements are not numbers of 1 to 8 bytes";
  int64_t columns = *getLoopExtent(vectorLoop);
  if (columns <= 0 || columns % width)
    return "the panel's width of " + std::to_string(width) +
           " does not divide the " +
           (columns < 0 ? "dynamic number of" : std::to_string(columns)) +
           " columns";
  if (std::optional<int64_t> size = getTileSize(main.source, vectorLoop);
      size && *size % width && width % *size)
    return "neither the panel's width of " + std::to_string(width) +
           " nor the tile size of " + std::to_string(*size) +
           " divides the other";

  IndexExpr offset = getAddress(load).offset;
  double elementCount = 1;
  for (const IndexExpr::Term &term : offset.getTerms()) {
    if (!term.atom.value || getLoopExtent(term.atom.value) <= 0)
      return "the constant's subscripts are not linear in static loops";
    elementCount *= *getLoopExtent(term.atom.value);
  }
  int64_t size = Access(load).getType().getNumElements();
  // An edit may have left the load out of bounds, which the emitter reports.
  IndexExpr::Range range = *offset.getRange();
  if (range.low < 0 || range.high >= size)
    return "the load is out of bounds";
  if (elementCount > size || !offset.uses(vectorLoop))
    return "a window slides over the constant, so packing would enlarge it";
  return "";
}

FailureOr<Value> LaunchRewriter::packConstant(Member &main, Value vectorLoop) {
  int64_t width = *schedule.nests[main.source].constantPanelWidth;
  if (std::string conflict = findPanelConflict(main, vectorLoop, width);
      !conflict.empty())
    return emitError(main.source) << "constant_panel_width is " << width
                                  << ", but must be 0: " << conflict;
  ParallelOp nest = main.nest;
  LoadOp load = getVectorOperand(nest, vectorLoop);
  int64_t columns = *getLoopExtent(vectorLoop);
  auto indices =
      llvm::map_to_vector(nest.getBody()->getArguments(), getLoopIndex);

  // A loop over panels, then one over the columns of a panel.
  unsigned position = cast<BlockArgument>(vectorLoop).getArgNumber();
  replaceLoops(
      nest, position, 1,
      getAsIndexOpFoldResult(nest.getContext(), {columns / width, width}),
      [&](ArrayRef<IndexExpr> ivs) {
        return Subscripts{ivs[0] * width + ivs[1]};
      });
  indices.insert(indices.begin() + position, ~indices[position]);
  setLoopIndices(nest, indices);
  main.axes.assign(nest.getBody()->args_begin(), nest.getBody()->args_end());
  IndexExpr offset = getAddress(load).offset;
  Value column = nest.getBody()->getArgument(position + 1);
  SmallVector<Value> ivs;
  for (Block *body : {nest.getBody(), load->getBlock()})
    for (Value iv : body->getArguments())
      if (iv != column && offset.uses(iv))
        ivs.push_back(iv);
  ivs.push_back(column);
  auto shape =
      llvm::map_to_vector(ivs, [](Value iv) { return *getLoopExtent(iv); });
  auto strides = llvm::map_to_vector(
      ivs, [&](Value iv) { return offset.getCoefficient(iv); });

  Value buffer = load.getBuffer();
  ArrayRef<char> bytes =
      getBytes(getConstantValue(buffer, symbols), Access(load).getType());
  // A splat, for one, is as fast to read in any layout.
  if (bytes.empty()) {
    simplifyNests(nest);
    return column;
  }

  auto type = MemRefType::get(shape, load.getType());
  auto source = buffer.getDefiningOp<memref::GetGlobalOp>();
  OpBuilder b(launch);
  Value packed;
  if (isTrial) {
    packed = memref::GetGlobalOp::create(b, load.getLoc(), type, "packed");
  } else {
    constexpr int64_t kAlignment = 64;
    int64_t elementBytes = getElementBytes(load.getType());
    AsmResourceBlob blob = HeapAsmResourceBlob::allocate(
        type.getNumElements() * elementBytes, kAlignment);
    constexpr std::array copiers = {gatherBytes<1>, gatherBytes<2>,
                                    gatherBytes<4>, gatherBytes<8>};
    copiers[llvm::Log2_64(elementBytes)](
        bytes.data() + offset.getOffset() * elementBytes, shape, strides,
        blob.getMutableData().data());
    auto value = DenseResourceElementsAttr::get(
        RankedTensorType::get(shape, load.getType()), "packed",
        std::move(blob));
    if (!source) {
      packed = arith::ConstantOp::create(b, load.getLoc(), value);
    } else {
      Operation *global = symbols->lookup(source.getName());
      b.setInsertionPoint(global);
      StringAttr name = symbols->insert(memref::GlobalOp::create(
          b, global->getLoc(), "packed", b.getStringAttr("private"), type,
          value, /*constant=*/true, b.getI64IntegerAttr(kAlignment)));
      b.setInsertionPoint(source);
      packed = memref::GetGlobalOp::create(b, load.getLoc(), type, name);
    }
  }
  Access(load).set(packed, toSubscripts(ivs));
  simplifyNests(nest);
  if (!isTrial && source && source->use_empty())
    source.erase();
  return column;
}
