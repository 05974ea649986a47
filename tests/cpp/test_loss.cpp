#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "check.hpp"
#include "distance/dense.hpp"
#include "loss/pair_stress.hpp"
#include "plain_distances.hpp"

using namespace lowdim;

TEST(pair_stress_matches_a_plain_loop) {
  Random random(1);
  for (const Index count : {2, 33, 270}) {
    for (const Index m : {1, 2, 3, 5}) {
      const float floor = (count + m) % 2 == 0 ? 0 : 0.5f;
      VectorF weights;
      const MatrixF inputs = random.matrix(count, 19).cast<float>();
      if (m > 2) weights = (random.matrix(count, 1).array() + 1).cast<float>();
      MatrixF map = random.matrix(count, m).cast<float>();
      if (count > 2) map.row(1) = map.row(0);

      const Matrix given = distance_table_of(inputs.cast<double>());
      const Matrix found = distance_table_of(map.cast<double>());
      double stress = 0;
      Matrix gradient = Matrix::Zero(count, m);
      for (Index a = 0; a < count; ++a) {
        for (Index b = 0; b < count; ++b) {
          double weight = m > 2 ? weights[a] * weights[b] : 1;
          if (floor > 0) weight /= std::max<double>(given(a, b), floor);
          const double residual = found(a, b) - given(a, b);
          stress += weight * residual * residual / 2;
          if (found(a, b) == 0) continue;
          gradient.row(a) +=
              2 * weight * residual / found(a, b) * (map.row(a) - map.row(b)).cast<double>();
        }
      }
      PointDistances distances;
      distances.set_points(inputs, {});
      const RowIds items = all_rows(count);
      const auto pairs =
          make_pair_loss(floor > 0 ? "sammon" : "stress", {floor / kSammonFloor, 1, 0.01});
      pairs->set_pairs({&distances, &items, 1, &weights});
      MatrixF forces;
      CHECK_AT_MOST(std::abs(pairs->evaluate(map, forces, Context(2)).value / stress - 1), 1e-5);
      CHECK_AT_MOST((forces.cast<double>() - gradient).norm() / gradient.norm(), 1e-5);
    }
  }
}
