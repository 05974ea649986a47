#include "linalg/small.hpp"

#include <cmath>

#include "linalg/symmetric_eigen.hpp"

namespace lowdim {
namespace {

constexpr Index kLargestJacobi = 4;

/// The rotation in the plane (p, q) that clears a(p, q). Returns whether one was needed.
bool jacobi_rotation(Matrix& a, Matrix& vectors, Index p, Index q, double negligible) {
  const double off = a(p, q);
  if (!(std::abs(off) > negligible)) return false;
  const double half = (a(q, q) - a(p, p)) / 2;
  const double tangent = off / (half + std::copysign(std::sqrt(half * half + off * off), half));
  const double cosine = 1 / std::sqrt(1 + tangent * tangent);
  const double sine = tangent * cosine;
  const auto turn = [&](double& first, double& second) {
    const double before = first;
    first = cosine * before - sine * second;
    second = sine * before + cosine * second;
  };
  a(p, p) -= tangent * off;
  a(q, q) += tangent * off;
  a(p, q) = a(q, p) = 0;
  for (Index r = 0; r < a.rows(); ++r) {
    turn(vectors(r, p), vectors(r, q));
    if (r == p || r == q) continue;
    turn(a(r, p), a(r, q));
    a(p, r) = a(r, p);
    a(q, r) = a(r, q);
  }
  return true;
}

}  // namespace

void small_eigen(Matrix& matrix, Vector& values, Matrix& vectors) {
  const Index size = matrix.rows();
  if (size > kLargestJacobi) {
    Eigenpairs pairs = symmetric_eigen(matrix);
    values.swap(pairs.values);
    vectors.swap(pairs.vectors);
    return;
  }
  vectors.setIdentity(size, size);
  const double negligible = 1e-16 * matrix.cwiseAbs().maxCoeff() + 1e-150;
  for (bool turned = true; turned;) {
    turned = false;
    for (Index p = 0; p < size; ++p) {
      for (Index q = p + 1; q < size; ++q) {
        turned |= jacobi_rotation(matrix, vectors, p, q, negligible);
      }
    }
  }
  values = matrix.diagonal();
  for (Index p = 0; p < size; ++p) {
    for (Index q = p + 1; q < size; ++q) {
      if (values[q] <= values[p]) continue;
      std::swap(values[p], values[q]);
      for (Index r = 0; r < size; ++r) std::swap(vectors(r, p), vectors(r, q));
    }
  }
}

void small_solve(Matrix& matrix, double* right) {
  // Elimination on the upper triangle, which needs no pivoting here.
  const Index size = matrix.rows();
  for (Index p = 0; p < size; ++p) {
    const double* pivot_row = &matrix(p, 0);
    const double inverse = 1 / pivot_row[p];
    for (Index r = p + 1; r < size; ++r) {
      const double factor = pivot_row[r] * inverse;
      double* row = &matrix(r, 0);
      for (Index c = r; c < size; ++c) row[c] -= factor * pivot_row[c];
      right[r] -= factor * right[p];
    }
  }
  for (Index p = size - 1; p >= 0; --p) {
    double rest = right[p];
    for (Index c = p + 1; c < size; ++c) rest -= matrix(p, c) * right[c];
    right[p] = rest / matrix(p, p);
  }
}

}  // namespace lowdim
