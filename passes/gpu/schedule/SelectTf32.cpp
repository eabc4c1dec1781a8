#include "mlir/Dialect/Arith/IR/Arith.h"
#include "passes/gpu/Passes.h"
#include "passes/support/Precision.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_SELECTTF32PASS
#include "passes/gpu/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

namespace {
struct SelectTf32 final : hlo::impl::SelectTf32PassBase<SelectTf32> {
  using Base::Base;

  void runOnOperation() override {
    auto name = StringAttr::get(&getContext(), kAllowsTf32AttrName);
    getOperation()->walk([&](Operation *op) {
      if (!enable)
        op->removeDiscardableAttr(name);
      else if (isa<arith::MulFOp>(op))
        if (Attribute mark = op->getParentOp()->getDiscardableAttr(name))
          op->setDiscardableAttr(name, mark);
    });
  }
};
} // namespace
