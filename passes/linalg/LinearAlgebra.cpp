// cholesky and triangular_solve: a loop over one axis of the matrices, with all
// other work in parallel.

#include "passes/linalg/Lowerings.h"
#include "passes/linalg/ScalarExpr.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

/// `position` in a batch of matrices, with another row and column.
static Indices at(Indices position, const Index &row, const Index &column,
                  bool transposed = false) {
  position.end()[-2] = transposed ? column : row;
  position.back() = transposed ? row : column;
  return position;
}

/// start - (getTerm(0) + ... + getTerm(count - 1)).
static ScalarExpr subtractTerms(LinalgBuilder &b, const ScalarExpr &start,
                                const Index &count,
                                function_ref<ScalarExpr(Index)> getTerm) {
  Values rest = b.loop(count, start.getValue(), [&](Index k, ValueRange value) {
    ScalarExpr term = getTerm(k);
    return Values{(ScalarExpr(b, value[0]) - term).getValue()};
  });
  return {b, rest[0]};
}

/// Column j of L is (A[:, j] - L[:, :j] conj(L[j, :j])) over the root of its
/// own element j. The other triangle is zero. A matrix that is not positive
/// definite gives NaN.
static Lowered lowerCholesky(LinalgBuilder &b, mhlo::CholeskyOp op,
                             mhlo::CholeskyOpAdaptor in) {
  Type original = getElementTypeOrSelf(in.getA());
  Type element = getAccumulatorType(original);
  Value a = b.convert(in.getA(), original, element);
  // The upper factor of A is the transposed lower factor of A's transpose.
  bool upper = !op.getLower();
  Indices sizes = b.sizes(a);
  Index order = sizes.back();
  b.requireEqual(sizes.end()[-2], order);
  Indices columnSizes = at(sizes, order, 1, upper);

  auto addColumn = [&](Index j, ValueRange factor) {
    Value rest = b.generate(columnSizes, element, [&](Indices position) {
      Index i = position.end()[upper ? -1 : -2];
      auto read = [&](Value tensor, const Index &row, const Index &column) {
        return ScalarExpr(b,
                          b.extract(tensor, at(position, row, column, upper)));
      };
      Index count = b.choose(b.less(i, j), 0, j);
      return subtractTerms(b, read(a, i, j), count,
                           [&](Index k) {
                             ScalarExpr own = read(factor[0], i, k);
                             return own * read(factor[0], j, k).conj();
                           })
          .getValue();
    });
    Value column = b.generate(columnSizes, element, [&](Indices position) {
      Index i = position.end()[upper ? -1 : -2];
      ScalarExpr pivot(b, b.extract(rest, at(position, j, 0, upper)));
      Expr root = sqrt(pivot.re);
      Value below =
          (ScalarExpr(b, b.extract(rest, position)) / root).getValue();
      Value diagonal = pivot.withReal(root).getValue();
      Value lower = b.select(b.equal(i, j), diagonal, below);
      Value zero = b.zero(element);
      return b.select(b.less(i, j), zero, lower);
    });
    return Values{b.insertSlice(column, factor[0],
                                at(Indices(sizes.size()), 0, j, upper))};
  };
  Value factor = b.loop(order, b.fill(sizes, b.zero(element)), addColumn)[0];
  return b.convert(factor, element, original);
}

/// Substitution in M X = B, with M = op(A). X op(A) = B is the same problem
/// with every matrix transposed.
static Lowered lowerTriangularSolve(LinalgBuilder &b,
                                    mhlo::TriangularSolveOp op,
                                    mhlo::TriangularSolveOpAdaptor in) {
  Type original = getElementTypeOrSelf(in.getA());
  Type element = getAccumulatorType(original);
  Value a = b.convert(in.getA(), original, element);
  Value rhs = b.convert(in.getB(), original, element);
  bool right = !op.getLeftSide();
  bool conjugates = op.getTransposeA() == mhlo::Transpose::ADJOINT;
  bool transposesA =
      right != (conjugates || op.getTransposeA() == mhlo::Transpose::TRANSPOSE);
  bool goesForward = op.getLower() != transposesA;

  Indices sizes = b.sizes(rhs);
  Index order = sizes.end()[right ? -1 : -2];
  Index systems = sizes.end()[right ? -2 : -1];
  b.requireShape(a, at(sizes, order, order));
  auto getRow = [&](const Index &step) {
    return goesForward ? step : order - 1 - step;
  };

  auto solveRow = [&](Index step, ValueRange solution) {
    Index i = getRow(step);
    auto solveElement = [&](Indices position) {
      Index system = position.end()[right ? -2 : -1];
      auto readM = [&](const Index &k) {
        ScalarExpr value(b, b.extract(a, at(position, i, k, transposesA)));
        return conjugates ? value.conj() : value;
      };
      auto readRow = [&](Value tensor, const Index &k) {
        return ScalarExpr(b, b.extract(tensor, at(position, k, system, right)));
      };
      ScalarExpr rest =
          subtractTerms(b, readRow(rhs, i), step, [&](Index earlier) {
            ScalarExpr coefficient = readM(getRow(earlier));
            return coefficient * readRow(solution[0], getRow(earlier));
          });
      return (op.getUnitDiagonal() ? rest : rest / readM(i)).getValue();
    };
    Value row = b.generate(at(sizes, 1, systems, right), element, solveElement);
    return Values{b.insertSlice(row, solution[0],
                                at(Indices(sizes.size()), i, 0, right))};
  };
  Value solution = b.loop(order, b.fill(sizes, b.zero(element)), solveRow)[0];
  return b.convert(solution, element, original);
}

void lowering::addLinearAlgebraLowerings(Lowerings &lowerings) {
  lowerings.add(lowerCholesky);
  lowerings.add(lowerTriangularSolve);
}
