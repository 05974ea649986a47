#include "quality/fidelity.hpp"
#include "sheets.hpp"

using namespace lowdim;

TEST(the_measure_ignores_affine_maps_and_sees_folds_and_bunching) {
  const Context context(2);
  const Cylinder sheet(900);
  const StableIndex index{Points(Rows(sheet.rows))};
  const Yardstick yardstick(index, index.nearest(index.everyone(), 12, context), {12, 500},
                            context);
  const Fidelity flat = yardstick.measure(sheet.flat, context);
  CHECK(flat.even_recall > 0.97 && flat.trust == 1);
  const Fidelity moved = yardstick.measure(product(sheet.flat, Random(1).matrix(2, 2)), context);
  CHECK_AT_MOST(std::abs(moved.even_recall - flat.even_recall), 1e-9);
  const Fidelity folded = yardstick.measure(sheet.rows.rightCols(2), context);
  CHECK(folded.recall < 0.7 && folded.trust < 0.8);
  const Fidelity bunched = yardstick.measure(sheet.flat.array().square(), context);
  CHECK(bunched.trust > 0.95 && bunched.even_recall < bunched.recall - 0.15);
}
