// Builds the program that the argument names, and prints it or the error.

#include "dialects/builder/Chlo.h"
#include "dialects/builder/Mhlo.h"
#include "dialects/builder/Stablehlo.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Quant/IR/Quant.h"

using namespace mlir;
using hlo::Body;
using hlo::GraphBuilder;
using hlo::Handle;
using hlo::Handles;
namespace enums = hlo::enums;

namespace {
/// Tensor types from text such as "4xf32".
struct Types {
  ShapedType tensor(StringRef text) const {
    return cast<ShapedType>(parseType(("tensor<" + text + ">").str(), context));
  }
  template <typename... Texts>
  SmallVector<Type> operator()(Texts... texts) const {
    return {tensor(texts)...};
  }
  MLIRContext *context;
};
} // namespace

namespace mlir::stablehlo::test {
using namespace builder;
#include "test/builder/SharedOps.inc"

static void addEveryOp(GraphBuilder &b, Types &t) {
  addSharedOps(b, t);
  b.addFunction("own", t("4xf32"), [&](const Handles &in) {
    auto exchange = [&](const Handles &x) {
      return AllToAll(b, x, 0, 0, 2, {{0, 1}});
    };
    return AsyncDone(AsyncStart(b, FutureType::get(t.context, in[0].getType()),
                                in, exchange));
  });
}

/// The row sums of `relu(x * weights + bias)`.
static void addModel(GraphBuilder &b, Types &t) {
  b.addFunction(
      "main", t("2x2xf32", "2x3xf32", "3xf32"), [&](const Handles &in) {
        Handle zero =
            Constant(b, DenseElementsAttr::get(t.tensor("f32"), 0.0f));
        Handle y = Add(Dot(in[0], in[1]), Broadcast(in[2], {2}));
        y = Max(y, Broadcast(zero, {2, 3}));
        return Reduce(b, y, zero, {1},
                      [](const Handles &x) { return Add(x[0], x[1]); });
      });
}

/// Prints the error that each of several mistakes gives.
static void printErrors(Types &t) {
  auto attempt =
      [&](function_ref<Handles(GraphBuilder &, const Handles &)> body) {
        GraphBuilder b(*t.context);
        b.addFunction("f", t("4xf32", "3xf32", "4xi1", "f32"),
                      [&](const Handles &in) { return body(b, in); });
        llvm::outs() << toString(b.finish().takeError()) << '\n';
      };
  attempt([](auto &, auto &in) { return Neg(Add(in[0], in[1])); });
  attempt([](auto &, auto &in) { return Neg(in[2]); });
  attempt([](auto &, auto &in) { return Neg(in[4]); });
  attempt([&](auto &, auto &in) { return Reshape(t.tensor("5xf32"), in[0]); });
  attempt([](auto &, auto &in) { return Reshape(Type(), in[0]); });
  attempt([](auto &b, auto &) { return Constant(b, {}); });
  attempt(
      [](auto &, auto &in) { return CollectivePermute(in[0], {{0, 1, 2}}); });
  attempt([&](GraphBuilder &b, auto &in) {
    b.setLocation(FileLineColLoc::get(t.context, "model.py", 7, 1));
    auto wrong = [&](const Handles &x) { return Add(Neg(in[0]), x[0]); };
    return Neg(Reduce(b, in[0], in[3], {0}, wrong)[0]);
  });
  attempt([](auto &b, auto &in) {
    return Composite(b, {}, in[0], "a.b", "missing");
  });
  attempt([&](auto &, auto &in) {
    GraphBuilder other(*t.context);
    ReplicaId(other);
    llvm::outs() << toString(other.finish().takeError()) << '\n';
    return Add(in[0], Handle(other, in[0].getValue()));
  });
}
} // namespace mlir::stablehlo::test

namespace mlir::mhlo::test {
using namespace builder;
#include "test/builder/SharedOps.inc"

static void addEveryOp(GraphBuilder &b, Types &t) {
  addSharedOps(b, t);
  b.addFunction(
      "callee", t("4xf32"), [](const Handles &in) { return in; },
      NamedAttribute("execution_thread", StringAttr::get(t.context, "io")));
  b.addFunction(
      "own", t("4xf32", "4xui32", "6x4xf32", "2x4x3xf32", "2xi32", "?xindex"),
      [&](const Handles &in) {
        Handle x = in[0];
        Type type = x.getType();
        for (auto op : {Acos, Acosh, Asin, Asinh, Atanh, Cosh, Erf, Sinh})
          op(x);
        auto copy = Copy(x);
        AddDependency(copy, CreateToken(b));
        Bitcast(t.tensor("2x2xf32"), x);
        Dequantize(in[4], -1, 1, DequantizeMode::MIN_COMBINED, false);
        Domain(x, DomainKind::sharding, "in", "out");
        Fusion(b, type, {x, x}, sum, FusionKind::kLoop);
        MinimumBroadcastShapes(b, t("?xindex", "?xindex"), {in[5], in[5]});
        auto matmul = DotDimensionNumbersAttr::get(t.context, {}, {}, {1}, {1});
        RaggedDot(
            in[2], in[3], in[4],
            RaggedDotDimensionNumbersAttr::get(t.context, matmul, {0}, {0}));
        StochasticConvert(t.tensor("4xi8"), x, in[1]);
        TopK(x, 2, false);
        Trace(x, "here");
        XlaRngGetAndUpdateState(b, 16);
        AsyncDone(AsyncUpdate(
            AsyncStart(b, AsyncBundleType::get(t.context, {type, type}), x,
                       "callee", "io")));
        auto exchange = [&](const Handles &v) {
          return AllToAll(b, v, {{0, 1}}, 0, 0, 2);
        };
        return FutureDone(
            FutureStart(b, FutureType::get(t.context, type), x, exchange));
      });
}
} // namespace mlir::mhlo::test

namespace mlir::chlo::test {
using namespace builder;

static void addEveryOp(GraphBuilder &b, Types &t) {
  b.addFunction(
      "all", t("4xf32", "6x4xf32", "2xi32", "2x4x3xf32", "?xindex", "*xf32"),
      [&](const Handles &in) {
        Handle x = in[0], m = in[1], n = in[2];
        for (auto op :
             {Acos,     Acosh,    Asin,    Asinh, Atan,   Atanh,  BesselI1e,
              Conj,     Cosh,     Digamma, Erf,   Erfc,   ErfInv, IsInf,
              IsNegInf, IsPosInf, Lgamma,  Sinh,  Square, Tan})
          op(x);
        for (auto op : {NextAfter, Polygamma, Zeta})
          op(x, x);
        for (auto op : {BroadcastAdd, BroadcastAtan2, BroadcastDiv,
                        BroadcastMax, BroadcastMin, BroadcastMul,
                        BroadcastNextAfter, BroadcastPolygamma, BroadcastPow,
                        BroadcastRem, BroadcastSub, BroadcastZeta})
          op(m, x, {});
        Handle one = Constant(b, DenseElementsAttr::get(t.tensor("i32"), 1));
        for (auto op : {BroadcastAnd, BroadcastOr, BroadcastShiftLeft,
                        BroadcastShiftRightArithmetic,
                        BroadcastShiftRightLogical, BroadcastXor})
          op(n, one, {});
        AsinAcosKernel(BroadcastComplex(m, x, {1}));
        BroadcastSelect(BroadcastCompare(m, x, ComparisonDirection::GE), m, x);
        Mulhi(n, n);
        ConstantLike(in[5], Builder(t.context).getF32FloatAttr(2));
        MinimumBroadcastShapes(b, t("?xindex", "?xindex"), {in[4], in[4]});
        RaggedDot(m, in[3], n, {{}, {}, {1}, {1}, {0}, {0}});
        TopK(m, 2, false);
        RankSpecializationCluster(b, in[5].getType(), in[5],
                                  [](const Handles &v) { return Tan(v[0]); });
        return Scan(b, t("6x4xf32", "4xf32"), m, x, 0,
                    [](const Handles &v) -> Handles {
                      Handle total = stablehlo::builder::Add(v[0], v[1]);
                      return {total, total};
                    });
      });
}
} // namespace mlir::chlo::test

/// Whether `module` has each op of `dialect`. Names those that it lacks.
static bool hasEveryOp(ModuleOp module, StringRef dialect) {
  DenseSet<OperationName> built;
  module.walk([&](Operation *op) { built.insert(op->getName()); });
  bool complete = true;
  for (OperationName name :
       module.getContext()->getRegisteredOperationsByDialect(dialect)) {
    if (!built.contains(name)) {
      llvm::errs() << "error: not built: " << name << '\n';
      complete = false;
    }
  }
  return complete;
}

int main(int argc, char **argv) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<quant::QuantDialect>();
  Types types = {&context};
  GraphBuilder builder(context);
  StringRef name = argc == 2 ? argv[1] : "";
  if (name == "errors") {
    stablehlo::test::printErrors(types);
    return 0;
  }
  if (name == "stablehlo")
    stablehlo::test::addEveryOp(builder, types);
  else if (name == "mhlo")
    mhlo::test::addEveryOp(builder, types);
  else if (name == "chlo")
    chlo::test::addEveryOp(builder, types);
  else if (name == "model")
    stablehlo::test::addModel(builder, types);
  else
    builder.fail("expected stablehlo, mhlo, chlo, model or errors");

  llvm::Expected<OwningOpRef<ModuleOp>> module = builder.finish();
  if (!module) {
    llvm::errs() << "error: " << toString(module.takeError()) << '\n';
    return 1;
  }
  llvm::outs() << **module << '\n';
  return name == "model" || hasEveryOp(**module, name) ? 0 : 1;
}
