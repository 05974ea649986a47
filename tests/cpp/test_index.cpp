#include <algorithm>

#include "base/random.hpp"
#include "check.hpp"
#include "linalg/product.hpp"
#include "neighbors/lazy_index.hpp"
#include "neighbors/plan.hpp"
#include "neighbors/postings.hpp"

using namespace lowdim;

TEST(cells_find_the_recall_that_they_report) {
  for (const auto& [name, n_cols] :
       {std::pair{"euclidean", 21}, {"cosine", 200}, {"manhattan", 9}}) {
    const Matrix points = product(Random(1).matrix(700, 6), Random(2).matrix(6, n_cols));
    const Context context(3);
    const NeighborIndex cells(points, {Metric(name), Exactness::never, 8}, context);
    const NeighborIndex exact(points, {Metric(name), Exactness::always}, context);
    const Neighbors found = cells.search_self(8, context);
    const Vector last = (1 + 1e-9) * exact.search_self(8, context).distances.col(7);
    const double recall = ((found.distances.colwise() - last).array() <= 0).cast<double>().mean();
    CHECK(!cells.is_exact());
    CHECK_AT_MOST(0.95, recall);
    CHECK_AT_MOST(std::abs(cells.recall() - recall), 0.02);
    CHECK(cells.search_self(8, Context()).indices == found.indices);
    const Matrix asked = cells.search(points, 9, Context()).distances;
    CHECK(asked.col(0).isZero(1e-12));
    CHECK_AT_MOST(0.95, ((asked.rightCols(8).colwise() - last).array() <= 0).cast<double>().mean());
  }
}

TEST(a_stored_index_searches_alike_and_a_cut_one_is_refused) {
  const Matrix points = product(Random(1).matrix(700, 6), Random(2).matrix(6, 21));
  const Context context(2);
  IndexOptions options{Metric("cosine"), Exactness::never, 8};
  const NeighborIndex built(points, options, context);
  const std::string bytes = built.stored();
  options.seed = 1;
  options.stored = bytes;
  const NeighborIndex opened(points, options, context);
  CHECK(opened.recall() == built.recall());
  CHECK(opened.search_self(8, context).indices == built.search_self(8, context).indices);
  CHECK_THROWS(NeighborIndex(Rows(points).slice(0, 600), options, context), "damaged");
  for (std::size_t length = 1; length < bytes.size(); length += 997) {
    options.stored = std::string_view(bytes).substr(0, length);
    CHECK_THROWS(NeighborIndex(points, options, context), "damaged");
  }
}

TEST(an_inverted_index_equals_the_search_of_dense_rows) {
  Matrix dense = Matrix::Zero(200, 600);
  std::vector<std::int64_t> offsets{0};
  RowIds columns;
  std::vector<double> values;
  Random random(4);
  for (Index row = 0; row < dense.rows(); ++row) {
    for (const RowId column : random.sample(dense.cols(), 1 + row % 7)) {
      columns.push_back(column);
      values.push_back(dense(row, column) = random.uniform());
    }
    offsets.push_back(static_cast<std::int64_t>(values.size()));
  }
  const Rows sparse = Rows(values.data(), 200, 600).sparse(offsets.data(), columns.data());
  for (const char* name : {"euclidean", "cosine", "correlation"}) {
    const Context context(2);
    const NeighborIndex inverted(sparse, {Metric(name)}, context);
    const Matrix expected =
        NeighborIndex(dense, {Metric(name)}, context).search_self(6, context).distances;
    CHECK(std::string(inverted.method_name()) == "inverted index");
    CHECK_AT_MOST((inverted.search_self(6, context).distances - expected).norm(), 1e-10);
  }
}

TEST(the_plan_approximates_only_many_wide_dense_rows) {
  const auto has_cells = [](const PointFacts& facts) {
    return plan_index(facts, {}).cells.has_value();
  };
  CHECK(has_cells({70'000, 784}));
  CHECK(!has_cells({2000, 784}));
  CHECK(!has_cells({70'000, 3}));
  CHECK(plan_index({400'000, 8}, bounded_search({}, 15, 0)).cells.has_value());
  CHECK(!plan_index({400'000, 3}, bounded_search({}, 15, 0)).cells);
  CHECK(!has_cells({70'000, 784, false, 0, 1}));
  CHECK(plan_index({70'000, 50'000, true, 0.3}, {}).exact == ExactSearch::inverted);
}

TEST(only_an_exact_search_of_many_rows_compares_all_pairs) {
  const PointFacts dense{200'000, 40};
  const PointFacts sparse{200'000, 50'000, true, 0.3};
  const IndexPlan plan = plan_index(dense, {});
  CHECK(plan.least_recall == 0 && plan.cells && plan.cells->budget > 0);
  CHECK(plan_index(sparse, {}).postings.has_value());
  CHECK(!plan_index(dense, {{}, Exactness::always}).cells);
  CHECK(!plan_index(sparse, {{}, Exactness::always}).postings);
}

TEST(a_graph_keeps_a_search_that_misses_its_aim_but_will_do_for_a_map) {
  const PointFacts facts{20'000, 784};
  CHECK(plan_index(facts, bounded_search({}, 30, 0)).least_recall < 0.8);
  CHECK(plan_index(facts, {}).least_recall > 1);
}

TEST(a_budget_cuts_only_the_longest_columns) {
  std::vector<kernels::Postings> lists;
  for (const Index count : {900, 5, 0, 40, 300}) lists.push_back({nullptr, nullptr, count});
  CHECK(!cut_to(1245, lists));
  CHECK(cut_to(245, lists));
  RowIds counts;
  for (const kernels::Postings& list : lists) counts.push_back(static_cast<RowId>(list.count));
  CHECK((counts == RowIds{100, 5, 0, 40, 100}));
}
