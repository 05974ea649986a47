#include "check.hpp"
#include "spectral/plan.hpp"

using namespace lowdim;
using namespace lowdim::spectral;

namespace {

GraphPlan plan_for(Family family, Index n_rows, bool is_thin, Index n_landmarks = kAutomatic) {
  Request request(GraphOptions(), family);
  request.n_landmarks = n_landmarks;
  Facts facts;
  facts.n_rows = facts.n_distinct = facts.n_points = facts.n_anchors = n_rows;
  facts.n_columns = 3;
  facts.geometry = {{}, 3, is_thin ? 2.0 : 3.0, is_thin};
  return plan_graph(request, facts);
}

}  // namespace

TEST(only_thin_sheets_that_fit_in_memory_are_aligned) {
  CHECK(plan_for(Family::lle, 150'000, true).objective == Objective::aligned_weights);
  CHECK(plan_for(Family::lle, 150'001, true).objective == Objective::affine_weights);
  CHECK(plan_for(Family::lle, 1000, false).objective == Objective::affine_weights);
}

TEST(centroids_stand_in_for_noisy_or_too_many_rows) {
  CHECK(plan_for(Family::lle, 5000, true).centroids.choice == Centroids::if_noisy);
  CHECK(plan_for(Family::lle, 5000, false).centroids.choice == Centroids::none);
  CHECK(plan_for(Family::lle, 150'001, true).centroids.choice == Centroids::flattest);
  CHECK(plan_for(Family::lle, 150'001, false).centroids.choice == Centroids::counted);
  CHECK(plan_for(Family::lle, 150'001, true, kEveryRow).centroids.choice == Centroids::none);
  CHECK(plan_for(Family::lle, 5000, true, 300).centroids.count == 300);
}

TEST(a_clean_sheet_by_single_weights_is_not_restored) {
  const Fidelity million_row_roll{0.985, 0.966, 1};
  CHECK(needs_no_restoring(million_row_roll, Objective::affine_weights));
  CHECK(!needs_no_restoring(million_row_roll, Objective::aligned_weights));
  CHECK(!is_faithful(million_row_roll));
}

TEST(classical_lle_keeps_its_graph) {
  const GraphPlan plan = plan_for(Family::classical_lle, 1000, true, kEveryRow);
  CHECK(plan.edges == Edges::as_found && plan.anchors.strays == Strays::kept);
}

TEST(isomap_measures_from_landmarks_on_many_rows) {
  CHECK(plan_for(Family::isomap, 2000, true).path_sources == 2000);
  CHECK(plan_for(Family::isomap, 2001, true).path_sources == 100);
  CHECK(plan_for(Family::isomap, 2001, true, kEveryRow).path_sources == 2001);
}
