// LAPACK's factorizations of small matrices as Linalg ops: a loop over the
// columns, each step of which updates the whole batch in parallel.

#include "passes/gpu/Passes.h"
#include "passes/linalg/Lowerings.h"
#include "passes/linalg/ScalarExpr.h"
#include "passes/linalg/library/CustomCalls.h"

#include <cmath>

namespace mlir::hlo {
#define GEN_PASS_DEF_EXPANDSMALLMATRICESPASS
#include "passes/gpu/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

namespace {
/// Each function gives the results of the routine of its comment.
class BatchFactorizer {
public:
  BatchFactorizer(LinalgBuilder &b, Value input)
      : b(b), input(input), element(getElementTypeOrSelf(input)),
        word(b.getI32Type()), batch(b.sizes(input)),
        columns(batch.pop_back_val()), rows(batch.pop_back_val()) {}

  /// potrf
  Values factorCholesky(bool isUpper);
  /// getrf
  Values factorLu();
  /// geqrf
  Values factorQr();
  /// orgqr or ungqr
  Values multiplyReflectors(Value scales);

private:
  /// Tensors with `sizes` after the batch dimensions. In `body`, `read` is at
  /// the same point of the batch.
  Values generate(ArrayRef<Index> sizes, TypeRange types,
                  function_ref<Values(ArrayRef<Index>)> body);
  Value generateMatrices(function_ref<ScalarExpr(Index, Index)> body);
  ScalarExpr read(Value tensor, ArrayRef<Index> position = {});
  ScalarExpr choose(Value condition, const ScalarExpr &onTrue,
                    const ScalarExpr &onFalse) {
    Value lhs = onTrue.getValue(), rhs = onFalse.getValue();
    return {b, b.select(condition, lhs, rhs)};
  }
  ScalarExpr getConstant(double real) {
    ScalarExpr zero(b, b.zero(element));
    return zero.withReal(zero.re.constant(real));
  }
  /// Folds the rows from `first` on.
  Values foldRows(const Index &first, ValueRange inits,
                  function_ref<Values(Index, ValueRange)> body) {
    return b.loop(rows - first, inits, [&](Index step, ValueRange carried) {
      return body(first + step, carried);
    });
  }
  Value setColumn(Value vectors, const Index &column, Value values);
  Value findNan(Value tensor, Value found = nullptr);
  Value replaceWithNan(Value tensor, Value hasNan);
  Expr findFirstPivot(Value factors, function_ref<Expr(ScalarExpr)> isBad);
  Value applyReflector(Value matrices, const Index &column,
                       function_ref<ScalarExpr(Index)> getVector,
                       function_ref<ScalarExpr()> getScale);

  LinalgBuilder &b;
  Value input;
  Type element, word;
  Indices batch, point;
  Index columns, rows;
};
} // namespace

/// LAPACK's measure for pivots.
static Expr getMagnitude(const ScalarExpr &x) {
  Expr real = abs(x.re);
  return x.im ? real + abs(*x.im) : real;
}

Values BatchFactorizer::generate(ArrayRef<Index> sizes, TypeRange types,
                                 function_ref<Values(ArrayRef<Index>)> body) {
  Indices all = batch;
  llvm::append_range(all, sizes);
  return b.generate(all, types, [&](Indices position) {
    point.assign(position.begin(), position.begin() + batch.size());
    return body(ArrayRef(position).drop_front(batch.size()));
  });
}

Value BatchFactorizer::generateMatrices(
    function_ref<ScalarExpr(Index, Index)> body) {
  return generate({rows, columns}, element, [&](ArrayRef<Index> at) {
    return Values{body(at[0], at[1]).getValue()};
  })[0];
}

ScalarExpr BatchFactorizer::read(Value tensor, ArrayRef<Index> position) {
  Indices all = point;
  llvm::append_range(all, position);
  return {b, b.extract(tensor, all)};
}

Value BatchFactorizer::setColumn(Value vectors, const Index &column,
                                 Value values) {
  return generate(b.sizes(vectors).back(), getElementTypeOrSelf(vectors),
                  [&](ArrayRef<Index> at) {
                    ScalarExpr added = read(values), old = read(vectors, at);
                    return Values{
                        choose(b.equal(at[0], column), added, old).getValue()};
                  })[0];
}

/// Whether each problem has a NaN in `tensor`, or has `found` one already.
Value BatchFactorizer::findNan(Value tensor, Value found) {
  Indices sizes(ArrayRef(b.sizes(tensor)).drop_front(batch.size()));
  Index length = sizes.pop_back_val();
  Value any = generate(sizes, b.getI1Type(), [&](ArrayRef<Index> at) {
    Value init = found ? read(found).re : b.boolean(false);
    return b.loop(length, init, [&](Index i, ValueRange carried) {
      Indices position(at);
      position.push_back(i);
      ScalarExpr x = read(tensor, position);
      Expr holds = x.re.isFloat() ? isNan(getMagnitude(x)) : x.re;
      return Values{holds | b.expr(carried[0])};
    });
  })[0];
  return sizes.empty() ? any : findNan(any);
}

Value BatchFactorizer::replaceWithNan(Value tensor, Value hasNan) {
  Indices sizes(ArrayRef(b.sizes(tensor)).drop_front(batch.size()));
  return generate(sizes, element, [&](ArrayRef<Index> at) {
    ScalarExpr nan = getConstant(NAN), value = read(tensor, at);
    return Values{choose(read(hasNan).re, nan, value).getValue()};
  })[0];
}

/// The index, counted from 1, of the first element of the diagonal that
/// `isBad`; or 0.
Expr BatchFactorizer::findFirstPivot(Value factors,
                                     function_ref<Expr(ScalarExpr)> isBad) {
  Index count = rows.min(columns);
  auto visit = [&](Index step, ValueRange found) {
    Index i = count - 1 - step;
    Expr holds = isBad(read(factors, {i, i}));
    return Values{b.select(holds, b.integer(word, i + 1), found[0])};
  };
  return b.expr(b.loop(count, b.zero(word), visit)[0]);
}

/// The upper factor of A is the transposed lower factor of A's transpose.
Values BatchFactorizer::factorCholesky(bool isUpper) {
  auto eliminate = [&](Index j, ValueRange matrices) {
    auto get = [&](const Index &i, const Index &k) {
      return read(matrices[0], isUpper ? Indices{k, i} : Indices{i, k});
    };
    return Values{generateMatrices([&](Index i, Index k) {
      if (isUpper)
        std::swap(i, k);
      ScalarExpr old = get(i, k);
      Expr root = sqrt(get(j, j).re);
      ScalarExpr own = get(i, j) / root, other = get(k, j) / root;
      ScalarExpr inColumn = choose(b.equal(i, j), own.withReal(root), own);
      ScalarExpr updated = old - own * other.conj();
      updated = choose(b.equal(k, j), inColumn, updated);
      Expr isDone = b.less(k, j);
      return choose(isDone | b.less(i, k), old, updated);
    })};
  };
  Value factors = b.loop(rows, input, eliminate)[0];
  Value info = generate({}, word, [&](ArrayRef<Index>) {
    return Values{
        findFirstPivot(factors, [](ScalarExpr x) { return ~(x.re > 0); })};
  })[0];
  return {factors, info};
}

Values BatchFactorizer::factorLu() {
  auto eliminate = [&](Index j, ValueRange carried) {
    Value matrices = carried[0];
    Value pivotRows = generate({}, word, [&](ArrayRef<Index>) {
      Values inits{b.integer(word, j + 1), getConstant(0).re};
      return Values{foldRows(j, inits, [&](Index i, ValueRange best) {
        Expr magnitude = getMagnitude(read(matrices, {i, j}));
        Values own{b.integer(word, i + 1), magnitude};
        return b.select(magnitude > b.expr(best[1]), own, best);
      })[0]};
    })[0];
    Value next = generateMatrices([&](Index i, Index k) {
      Index pivotRow = b.toIndex(read(pivotRows).re, word) - 1;
      Index source = b.choose(b.equal(i, pivotRow), j, i);
      source = b.choose(b.equal(i, j), pivotRow, source);
      ScalarExpr old = read(matrices, {source, k});
      ScalarExpr pivot = read(matrices, {pivotRow, j});
      ScalarExpr factor = read(matrices, {source, j}) / pivot;
      ScalarExpr updated = old - factor * read(matrices, {pivotRow, k});
      updated = choose(b.equal(k, j), factor, updated);
      Expr changes = getMagnitude(pivot) != 0;
      changes = changes & b.less(j, i);
      return choose(changes & b.less(j, k + 1), updated, old);
    });
    return Values{next, setColumn(carried[1], j, pivotRows)};
  };
  Indices pivotSizes = batch;
  pivotSizes.push_back(rows.min(columns));
  Values results =
      b.loop(pivotSizes.back(), Values{input, b.fill(pivotSizes, b.zero(word))},
             eliminate);
  Value hasNan = findNan(input);
  results.push_back(generate({}, word, [&](ArrayRef<Index>) {
    Expr info = findFirstPivot(
        results[0], [](ScalarExpr x) { return getMagnitude(x) == 0; });
    return Values{select(read(hasNan).re, -1, info)};
  })[0]);
  return results;
}

/// Multiplies by I - scale v v^H from the left. v is 0 above the row `column`
/// and 1 in it, and `getVector` gives its other elements.
Value BatchFactorizer::applyReflector(Value matrices, const Index &column,
                                      function_ref<ScalarExpr(Index)> getVector,
                                      function_ref<ScalarExpr()> getScale) {
  Value products = generate(columns, element, [&](ArrayRef<Index> at) {
    auto addRow = [&](Index i, ValueRange sum) {
      ScalarExpr v = getVector(i).conj();
      ScalarExpr term = v * read(matrices, {i, at[0]});
      return Values{(ScalarExpr(b, sum[0]) + term).getValue()};
    };
    Value first = read(matrices, {column, at[0]}).getValue();
    ScalarExpr sum(b, foldRows(column + 1, first, addRow)[0]);
    return Values{(getScale() * sum).getValue()};
  })[0];
  return generateMatrices([&](Index i, Index k) {
    ScalarExpr old = read(matrices, {i, k}), product = read(products, k);
    ScalarExpr change = getVector(i) * product;
    ScalarExpr updated = old - choose(b.equal(i, column), product, change);
    Expr stays = getMagnitude(getScale()) == 0;
    stays = stays | b.less(i, column);
    return choose(stays | b.less(k, column), old, updated);
  });
}

Values BatchFactorizer::factorQr() {
  auto eliminate = [&](Index j, ValueRange carried) {
    Value matrices = carried[0];
    // tau, the new element of the diagonal, and the divisor of those below it.
    Values reflector = generate({}, SmallVector<Type>(3, element), [&](auto) {
      ScalarExpr alpha = read(matrices, {j, j});
      Expr zero = alpha.re.constant(0);
      Value initial = alpha.im ? abs(*alpha.im) : zero;
      Expr rest =
          b.expr(foldRows(j + 1, initial, [&](Index i, ValueRange most) {
            return Values{
                max(getMagnitude(read(matrices, {i, j})), b.expr(most[0]))};
          })[0]);
      // In this unit, no square overflows.
      Expr unit = max(rest, abs(alpha.re));
      Value squares =
          foldRows(j, zero.getValue(), [&](Index i, ValueRange sum) {
            ScalarExpr x = read(matrices, {i, j}) / unit;
            return Values{(x * x.conj()).re + b.expr(sum[0])};
          })[0];
      ScalarExpr beta =
          alpha.withReal(-copySign(sqrt(b.expr(squares)) * unit, alpha.re));
      Values identity{b.zero(element), alpha.getValue(),
                      getConstant(1).getValue()};
      Values general{((beta - alpha) / beta.re).getValue(), beta.getValue(),
                     (alpha - beta).getValue()};
      return b.select(rest == 0, identity, general);
    });
    auto getVector = [&](Index i) {
      ScalarExpr x = read(matrices, {i, j});
      return x / read(reflector[2]);
    };
    Value reflected = applyReflector(matrices, j, getVector,
                                     [&] { return read(reflector[0]).conj(); });
    Value next = generateMatrices([&](Index i, Index k) {
      ScalarExpr beta = read(reflector[1]), v = getVector(i);
      ScalarExpr packed = choose(b.equal(i, j), beta, v);
      ScalarExpr other = read(reflected, {i, k});
      Expr isPacked = b.equal(k, j);
      return choose(isPacked & b.less(j, i + 1), packed, other);
    });
    return Values{next, setColumn(carried[1], j, reflector[0])};
  };
  Indices scaleSizes = batch;
  scaleSizes.push_back(rows.min(columns));
  Values results =
      b.loop(scaleSizes.back(),
             Values{input, b.fill(scaleSizes, b.zero(element))}, eliminate);
  Value hasNan = findNan(input);
  for (Value &result : results)
    result = replaceWithNan(result, hasNan);
  return results;
}

Values BatchFactorizer::multiplyReflectors(Value scales) {
  Index count = b.sizes(scales).back();
  Value identity = generateMatrices([&](Index i, Index k) {
    ScalarExpr one = getConstant(1), zero = getConstant(0);
    return choose(b.equal(i, k), one, zero);
  });
  Value product = b.loop(count, identity, [&](Index step, ValueRange matrices) {
    Index j = count - 1 - step;
    return Values{applyReflector(
        matrices[0], j, [&](Index i) { return read(input, {i, j}); },
        [&] { return read(scales, j); })};
  })[0];
  return {replaceWithNan(product, findNan(scales, findNan(input)))};
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

/// The number of dimensions after the batch, or nothing if the type or its
/// layout is one that only the host's LAPACK takes.
static std::optional<int64_t> countOwnDimensions(Type type, ArrayAttr layouts,
                                                 size_t index,
                                                 ArrayRef<int64_t> batch) {
  // For a larger matrix, blocked code on the host makes up for the copies.
  constexpr int64_t kMaxOrder = 128;
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape() || tensor.getNumElements() == 0 ||
      tensor.getShape().take_front(batch.size()) != batch)
    return std::nullopt;
  ArrayRef<int64_t> own = tensor.getShape().drop_front(batch.size());
  auto order = llvm::to_vector(llvm::seq(tensor.getRank()));
  if (own.size() == 2)
    std::swap(order.back(), order.end()[-2]);
  if (getMemoryOrder(layouts, index, type) != order ||
      llvm::any_of(own, [](int64_t size) { return size > kMaxOrder; }))
    return std::nullopt;
  return own.size();
}

/// The letter of a setting, or 0 if it is none of `letters`.
static char getLetter(mhlo::CustomCallOp call, StringRef name,
                      StringRef letters) {
  auto setting = getConfig(call).getAs<IntegerAttr>(name);
  return setting && llvm::is_contained(letters, getInteger(setting))
             ? static_cast<char>(getInteger(setting))
             : 0;
}

static Values expandTriangularSolve(LinalgBuilder &b, mhlo::CustomCallOp call,
                                    int64_t order) {
  char side = getLetter(call, "side", "LR"),
       uplo = getLetter(call, "uplo", "LU");
  char trans = getLetter(call, "trans_x", "NTC");
  char diag = getLetter(call, "diag", "NU");
  auto rhs = cast<ShapedType>(call.getOperand(1).getType());
  if (!side || !uplo || !trans || !diag ||
      rhs.getShape().end()[side == 'L' ? -2 : -1] != order)
    return {};
  return {mhlo::TriangularSolveOp::create(
      b, rhs, call.getOperand(0), call.getOperand(1), side == 'L', uplo == 'L',
      diag == 'U',
      trans == 'N'   ? mhlo::Transpose::NO_TRANSPOSE
      : trans == 'T' ? mhlo::Transpose::TRANSPOSE
                     : mhlo::Transpose::ADJOINT)};
}

/// Gives nothing for a call that stays, such as one that is malformed.
static Values expandLapackCall(LinalgBuilder &b, mhlo::CustomCallOp call) {
  StringRef target = call.getCallTargetName();
  auto matrix = call.getNumOperands()
                    ? dyn_cast<RankedTensorType>(call.getOperand(0).getType())
                    : nullptr;
  if (!matrix || matrix.getRank() < 2 || !target.consume_front("lapack_") ||
      getPrecisionLetter(matrix.getElementType()) != target.front())
    return {};
  StringRef routine = target.drop_front().drop_back(strlen("_ffi"));
  ArrayRef<int64_t> batch = matrix.getShape().drop_back(2);
  SmallVector<int64_t> ranks;
  for (auto [types, layouts] :
       {std::pair(TypeRange(call->getOperands()), call.getOperandLayoutsAttr()),
        std::pair(TypeRange(call->getResults()), call.getResultLayoutsAttr())})
    for (auto [index, type] : llvm::enumerate(types))
      ranks.push_back(
          countOwnDimensions(type, layouts, index, batch).value_or(-1));
  if (llvm::is_contained(ranks, -1))
    return {};

  int64_t rows = matrix.getShape().end()[-2],
          columns = matrix.getShape().back();
  Type element = matrix.getElementType(), word = b.getI32Type();
  auto getVectorType = [&](Type part) -> Type {
    SmallVector<int64_t> shape(batch);
    shape.push_back(std::min(rows, columns));
    return RankedTensorType::get(shape, part);
  };
  Type info = RankedTensorType::get(batch, word);
  auto hasTypes = [&](size_t operandCount, ArrayRef<Type> results) {
    return call.getNumOperands() == operandCount &&
           llvm::equal(call.getResultTypes(), results) &&
           getElementTypeOrSelf(call.getOperands().back()) == element;
  };
  BatchFactorizer factorizer(b, call.getOperand(0));
  if (char uplo = getLetter(call, "uplo", "LU"); routine == "potrf" && uplo &&
                                                 rows == columns &&
                                                 hasTypes(1, {matrix, info}))
    return factorizer.factorCholesky(uplo == 'U');
  if (routine == "getrf" && hasTypes(1, {matrix, getVectorType(word), info}))
    return factorizer.factorLu();
  if (routine == "geqrf" && hasTypes(1, {matrix, getVectorType(element)}))
    return factorizer.factorQr();
  auto last = cast<ShapedType>(call.getOperands().back().getType());
  if ((routine == "orgqr" || routine == "ungqr") && hasTypes(2, matrix) &&
      ranks[1] == 1 && last.getShape().back() <= columns && columns <= rows)
    return factorizer.multiplyReflectors(call.getOperand(1));
  if (routine == "trsm" && hasTypes(2, last) && ranks[1] == 2 &&
      rows == columns)
    return expandTriangularSolve(b, call, rows);
  return {};
}

namespace {
struct ExpandSmallMatrices final
    : hlo::impl::ExpandSmallMatricesPassBase<ExpandSmallMatrices> {
  void getDependentDialects(DialectRegistry &registry) const override {
    insertLinalgLoweringDialects(registry);
  }

  void runOnOperation() override {
    getOperation().walk([](mhlo::CustomCallOp call) {
      if (!isLapackTarget(call.getCallTargetName()) || !canCallRuntime(call))
        return;
      LinalgBuilder b(OpBuilder(call), call.getLoc());
      Values results = expandLapackCall(b, call);
      if (results.empty())
        return;
      call->replaceAllUsesWith(results);
      call.erase();
    });
  }
};
} // namespace
