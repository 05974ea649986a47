#include "linalg/small.hpp"

#include <cmath>

#include "linalg/symmetric_eigen.hpp"

namespace lowdim {
namespace {

template <int Size>
using Square = Eigen::Matrix<double, Size, Size, Eigen::RowMajor>;

/// The rotation in the plane (p, q) that clears a(p, q). Returns whether one was needed.
template <int Size>
bool jacobi_rotation(Square<Size>& a, Square<Size>& vectors, Index p, Index q, double negligible) {
  const double off = a(p, q);
  if (!(std::abs(off) > negligible)) return false;
  const double half = (a(q, q) - a(p, p)) / 2;
  const double radius = std::copysign(std::sqrt(half * half + off * off), half);
  const double tangent = off / (half + radius);
  const double cosine = std::sqrt((half + radius) / (2 * radius));
  const double sine = tangent * cosine;
  const auto turn = [&](double& first, double& second) {
    const double before = first;
    first = cosine * before - sine * second;
    second = sine * before + cosine * second;
  };
  a(p, p) -= tangent * off;
  a(q, q) += tangent * off;
  a(p, q) = a(q, p) = 0;
  for (Index r = 0; r < Size; ++r) {
    turn(vectors(r, p), vectors(r, q));
    if (r == p || r == q) continue;
    turn(a(r, p), a(r, q));
    a(p, r) = a(r, p);
    a(q, r) = a(r, q);
  }
  return true;
}

template <int Size>
void jacobi_eigen(const Matrix& given, Vector& values, Matrix& result) {
  Square<Size> matrix = Eigen::Map<const Square<Size>>(given.data());
  Square<Size> vectors = Square<Size>::Identity();
  const double negligible = 1e-16 * matrix.cwiseAbs().maxCoeff() + 1e-150;
  for (bool turned = true; turned;) {
    turned = false;
    for (Index p = 0; p < Size; ++p) {
      for (Index q = p + 1; q < Size; ++q) {
        turned |= jacobi_rotation(matrix, vectors, p, q, negligible);
      }
    }
  }
  values.resize(Size);
  result.resize(Size, Size);
  for (Index p = 0; p < Size; ++p) {
    Index rank = 0;
    for (Index q = 0; q < Size; ++q) {
      rank += q < p ? matrix(q, q) >= matrix(p, p) : matrix(q, q) > matrix(p, p);
    }
    values[rank] = matrix(p, p);
    for (Index r = 0; r < Size; ++r) result(r, rank) = vectors(r, p);
  }
}

}  // namespace

void small_eigen(const Matrix& matrix, Vector& values, Matrix& vectors) {
  switch (matrix.rows()) {
    case 1:
      return jacobi_eigen<1>(matrix, values, vectors);
    case 2:
      return jacobi_eigen<2>(matrix, values, vectors);
    case 3:
      return jacobi_eigen<3>(matrix, values, vectors);
    case 4:
      return jacobi_eigen<4>(matrix, values, vectors);
    default:
      Eigenpairs pairs = symmetric_eigen(matrix);
      values.swap(pairs.values);
      vectors.swap(pairs.vectors);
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
