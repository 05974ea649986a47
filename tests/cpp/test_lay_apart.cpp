#include "layout/lay_apart.hpp"
#include "sheets.hpp"

using namespace lowdim;

TEST(parts_keep_their_shapes_and_do_not_overlap) {
  for (const Packing packing : {Packing::grid, Packing::square}) {
    for (const Index cols : {1, 2, 3}) {
      std::vector<Matrix> parts(7);
      for (int at = 0; at < 7; ++at) parts[at] = (1 + at % 3) * Random(at).matrix(20, cols);
      const std::vector<Matrix> before = parts;
      lay_apart(parts, packing);
      for (int a = 0; a < 7; ++a) {
        const Matrix shifts = parts[a] - before[a];
        CHECK_AT_MOST((shifts.rowwise() - shifts.row(0)).norm(), 1e-12);
        for (int b = 0; b < a; ++b) {
          CHECK((parts[a].colwise().minCoeff() - parts[b].colwise().maxCoeff()).maxCoeff() > 0);
        }
      }
    }
  }
}
