#include "check.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/quads.hpp"
#include "lowdim/types.hpp"

using namespace lowdim;

TEST(quads_need_only_the_alignment_of_a_double) {
  using kernels::kQuad;
  const auto& kernel = kernels::active<kernels::QuadSteps>();
  const Matrix strip = Vector::LinSpaced(18, 1, 18).reshaped(9, 2);
  const Matrix triangle = Matrix::Ones(9, 9).triangularView<Eigen::Lower>();
  const Matrix start = Vector::LinSpaced(11 * kQuad, -20, 23).reshaped(11, kQuad);
  const int slots[] = {9, 10};
  const std::ptrdiff_t offsets[] = {0, 2};

  Matrix expected = start;
  expected.topRows(9) = triangle.triangularView<Eigen::Lower>().solve(start.topRows(9));
  expected.bottomRows(2) -= strip.transpose() * expected.topRows(9);
  expected.topRows(9) -= strip * expected.bottomRows(2);
  expected.row(0) = strip.row(0) * expected.bottomRows(2);

  Vector storage(start.size() + kQuad);
  for (Index shift = 0; shift < kQuad; ++shift) {
    Eigen::Map<Matrix> x(storage.data() + shift, 11, kQuad);
    x = start;
    kernel.solve({triangle.data(), 9, 1}, 9, true, x.data(), kQuad);
    kernel.scatter(strip.data(), 9, 2, x.data(), slots, x.data());
    kernel.gather(strip.data(), 9, 2, x.data(), slots, x.data());
    kernel.multiply({offsets, slots, strip.data(), 0, 1}, x.data(), x.data());
    CHECK(x == expected);
  }
}
