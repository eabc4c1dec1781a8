#include "passes/support/Carries.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::kernel;

std::optional<Carries> Carries::of(Operation *op) {
  auto loop = dyn_cast<scf::WhileOp>(op);
  if (isa<scf::ForOp>(op) ||
      (loop &&
       llvm::equal(loop.getConditionOp().getArgs(), loop.getBeforeArguments())))
    return Carries(op);
  return std::nullopt;
}

Value Carries::getInit(unsigned i) const {
  return loop->getOperands().take_back(size())[i];
}

SmallVector<BlockArgument, 2> Carries::getArguments(unsigned i) const {
  SmallVector<BlockArgument, 2> arguments;
  for (Region &region : loop->getRegions())
    arguments.push_back(region.getArguments().take_back(size())[i]);
  return arguments;
}

OpOperand &Carries::getYielded(unsigned i) const {
  return getBody()->getTerminator()->getOpOperand(i);
}

void Carries::rebuild(ValueRange inits, ArrayRef<unsigned> keptResults) {
  OperationState state(loop->getLoc(), loop->getName());
  state.addOperands(loop->getOperands().drop_back(size()));
  state.addOperands(inits);
  state.addTypes(inits.getTypes());
  state.addAttributes(loop->getAttrDictionary().getValue());
  for (Region &region : loop->getRegions())
    state.addRegion()->takeBody(region);
  Operation *rebuilt = OpBuilder(loop).create(state);
  for (auto [i, kept] : llvm::enumerate(keptResults))
    loop->getResult(kept).replaceAllUsesWith(rebuilt->getResult(i));
  std::exchange(loop, rebuilt)->erase();
}

void Carries::append(ValueRange added) {
  for (Region &region : loop->getRegions()) {
    Operation *terminator = region.front().getTerminator();
    for (Value init : added)
      terminator->insertOperands(
          terminator->getNumOperands(),
          region.addArgument(init.getType(), init.getLoc()));
  }
  SmallVector<Value> inits(loop->getOperands().take_back(size()));
  llvm::append_range(inits, added);
  rebuild(inits, llvm::to_vector(llvm::seq(size())));
}

void Carries::replace(unsigned i,
                      function_ref<Value(unsigned region)> getValue) {
  for (auto [region, argument] : llvm::enumerate(getArguments(i)))
    argument.replaceAllUsesWith(getValue(region));
  loop->getResult(i).replaceAllUsesWith(getValue(loop->getNumRegions()));
}

void Carries::erase(const llvm::BitVector &replaced) {
  if (replaced.none())
    return;
  auto shiftBy = [&](unsigned total) {
    llvm::BitVector bits = replaced;
    bits.resize(total);
    return bits <<= total - size();
  };
  for (Region &region : loop->getRegions()) {
    Operation *terminator = region.front().getTerminator();
    terminator->eraseOperands(shiftBy(terminator->getNumOperands()));
    region.front().eraseArguments(shiftBy(region.getNumArguments()));
  }
  auto kept = llvm::filter_to_vector(llvm::seq(size()),
                                     [&](unsigned i) { return !replaced[i]; });
  rebuild(llvm::map_to_vector(kept, [&](unsigned i) { return getInit(i); }),
          kept);
}

static bool isCounter(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getRank() == 0 &&
         tensor.getElementType().isSignlessInteger();
}

static void simplify(Carries carries) {
  Location loc = carries.getLoop()->getLoc();
  OpBuilder b(carries.getLoop());
  llvm::BitVector replaced(carries.size());
  SmallVector<unsigned> counters;
  SmallVector<Value> scalars;
  for (unsigned i : llvm::seq(carries.size())) {
    Value init = carries.getInit(i);
    if (carries.getYielded(i).get() == carries.getArguments(i).back()) {
      carries.replace(i, [&](unsigned) { return init; });
      replaced.set(i);
    } else if (isCounter(init.getType())) {
      counters.push_back(i);
      scalars.push_back(tensor::ExtractOp::create(b, loc, init, ValueRange()));
      replaced.set(i);
    }
  }

  unsigned next = carries.size();
  carries.append(scalars);
  Operation *loop = carries.getLoop();
  for (unsigned i : counters) {
    unsigned scalar = next++;
    b.setInsertionPoint(carries.getBody()->getTerminator());
    carries.getYielded(scalar).set(tensor::ExtractOp::create(
        b, loc, carries.getYielded(i).get(), ValueRange()));
    carries.replace(i, [&](unsigned region) {
      Value value = region < loop->getNumRegions()
                        ? Value(carries.getArguments(scalar)[region])
                        : loop->getResult(scalar);
      b.setInsertionPointAfterValue(value);
      return tensor::FromElementsOp::create(
          b, loc, carries.getInit(i).getType(), value);
    });
  }
  replaced.resize(carries.size());
  carries.erase(replaced);
}

void kernel::simplifyCarries(Operation *root) {
  root->walk([](Operation *op) {
    std::optional<Carries> carries = Carries::of(op);
    if (carries &&
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      simplify(*carries);
  });
}
