#include "linalg/large_eigen.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

namespace lowdim {
namespace {

/// Eigen's own solver takes a tenth of a second at about this size.
constexpr Index kQuickEigenRows = 300;

/// The matrix basis^T T basis, with T tridiagonal.
struct Tridiagonal {
  Vector diagonal;
  Vector beside;  ///< Entry i joins i and i + 1.
  Matrix basis;
};

/// By Householder reflections I - 2 v v^T, each of which clears one row.
Tridiagonal tridiagonal_form(Matrix matrix, const Context& context) {
  const Index n = matrix.rows();
  Tridiagonal form{Vector(n), Vector::Zero(n), Matrix::Identity(n, n)};
  for (Index k = 0; k + 1 < n; ++k) {
    context.poll();
    const Index rest = n - k - 1;
    auto v = matrix.row(k).tail(rest);
    form.beside[k] = -std::copysign(v.stableNorm(), v[0]);
    v[0] -= form.beside[k];
    v.stableNormalize();
    auto corner = matrix.bottomRightCorner(rest, rest);
    RowVector w(rest);
    for (Index row = 0; row < rest; ++row) w[row] = 2 * corner.row(row).dot(v);
    w -= w.dot(v) * v;
    for (Index row = 0; row < rest; ++row) corner.row(row) -= v[row] * w + w[row] * v;
  }
  form.diagonal = matrix.diagonal();
  context.parallel_for(n, 16, [&](Index begin, Index end) {
    // Row i of the basis is e_i^T H_(i-1) ... H_0.
    for (Index k = end - 2; k >= 0; --k) {
      const auto v = matrix.row(k).tail(n - k - 1);
      for (Index row = std::max(begin, k + 1); row < end; ++row) {
        auto part = form.basis.row(row).tail(n - k - 1);
        part -= 2 * part.dot(v) * v;
      }
    }
  });
  return form;
}

/// A rotation of the rows `row` and `row` + 1 of the basis.
struct PlaneTurn {
  Index row;
  double cosine;
  double sine;
};

/// Many turns at once, on strips of columns that stay in the cache.
void turn_basis(Matrix& basis, std::vector<PlaneTurn>& turns, const Context& context) {
  constexpr Index width = 16;
  using Strip = Eigen::Matrix<double, Eigen::Dynamic, width, Eigen::RowMajor>;
  context.parallel_for(basis.cols(), width, [&](Index begin, Index end) {
    Strip strip = Strip::Zero(basis.rows(), width);
    strip.leftCols(end - begin) = basis.middleCols(begin, end - begin);
    for (const auto& [row, c, s] : turns) {
      const Eigen::Matrix<double, 1, width> upper = strip.row(row);
      strip.row(row) = c * upper + s * strip.row(row + 1);
      strip.row(row + 1) = c * strip.row(row + 1) - s * upper;
    }
    basis.middleCols(begin, end - begin) = strip.leftCols(end - begin);
  });
  turns.clear();
}

/// One implicit QR step with Wilkinson's shift, on the rows from `first` to `last`.
void chase_bulge(Tridiagonal& form, Index first, Index last, std::vector<PlaneTurn>& turns) {
  Vector& d = form.diagonal;
  Vector& e = form.beside;
  const double half = (d[last - 1] - d[last]) / 2;
  const double corner = e[last - 1];
  double x = d[first] - d[last] +
             corner * (corner / (half + std::copysign(std::hypot(half, corner), half)));
  double bulge = e[first];
  for (Index k = first; k < last && bulge != 0; ++k) {
    const double length = std::hypot(x, bulge);
    const double c = x / length;
    const double s = bulge / length;
    if (k > first) e[k - 1] = length;
    const double moved = s * (s * (d[k + 1] - d[k]) + 2 * c * e[k]);
    x = e[k] = c * s * (d[k + 1] - d[k]) + (c * c - s * s) * e[k];
    d[k] += moved;
    d[k + 1] -= moved;
    bulge = k + 1 < last ? s * e[k + 1] : 0;
    if (k + 1 < last) e[k + 1] *= c;
    turns.push_back({k, c, s});
  }
}

}  // namespace

Eigenpairs large_symmetric_eigen(const Matrix& matrix, const Context& context) {
  const Index n = matrix.rows();
  if (n <= kQuickEigenRows) return symmetric_eigen(matrix);
  Matrix whole = matrix.selfadjointView<Eigen::Lower>();
  const double unit = std::max(whole.cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
  whole /= unit;
  Tridiagonal form = tridiagonal_form(std::move(whole), context);
  const double rounding = std::numeric_limits<double>::epsilon() *
                          form.diagonal.cwiseAbs().cwiseMax(form.beside.cwiseAbs()).maxCoeff();
  std::vector<PlaneTurn> turns;
  for (Index last = n - 1, steps = 0; last > 0;) {
    context.poll();
    Index first = last;
    while (first > 0 && std::abs(form.beside[first - 1]) > rounding) --first;
    if (first == last) {
      --last;
      continue;
    }
    if (++steps > 30 * n) throw std::runtime_error("The dense eigensolver did not converge.");
    chase_bulge(form, first, last, turns);
    if (turns.size() > 20'000) turn_basis(form.basis, turns, context);
  }
  turn_basis(form.basis, turns, context);
  RowIds order(n);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](RowId a, RowId b) { return form.diagonal[a] > form.diagonal[b]; });
  Eigenpairs pairs{Vector(n), Matrix(n, n)};
  for (Index at = 0; at < n; ++at) {
    pairs.values[at] = unit * form.diagonal[order[at]];
    pairs.vectors.col(at) = form.basis.row(order[at]);
  }
  return pairs;
}

}  // namespace lowdim
