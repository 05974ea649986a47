#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "distance/metric.hpp"
#include "neighbors/blank_rows.hpp"
#include "neighbors/plan.hpp"
#include "neighbors/recall_sample.hpp"

namespace lowdim {
namespace {

SearchMethod make_exact_search(ExactSearch kind, const Rows& points, Metric metric,
                               const Context& context) {
  if (kind == ExactSearch::tree) return make_kd_tree(points, metric, context);
  if (kind == ExactSearch::tiles) return make_tile_search(points, metric, context);
  return (kind == ExactSearch::inverted ? make_inverted_search : make_scan)(points, metric,
                                                                            context);
}

Neighbors run_search(const NeighborIndex::Method& method, const Rows* queries, Index n_queries,
                     Index n_neighbors, const Context& context) {
  Neighbors found = room_for(n_queries, n_neighbors);
  if (n_queries > 0) method.search(queries, found, context);
  return found;
}

/// The start of a stored index. One of another version is built again.
struct StoredHead {
  void pass_through(Archive& archive) { archive(version, recall); }

  static constexpr std::uint32_t kVersion = 2;
  std::uint32_t version = kVersion;
  double recall = 0;
};

}  // namespace

NeighborIndex::NeighborIndex(const Rows& points, const Context& context, NeighborSearch search)
    : NeighborIndex(points, {Metric(), Exactness::always, 1, 0, search}, context) {}

NeighborIndex::NeighborIndex(const Rows& points, const IndexOptions& options,
                             const Context& context)
    : points_(points) {
  require(points.rows() > 0 && points.cols() > 0, "There are no points to search.");
  require(options.n_neighbors >= 1, "n_neighbors must be at least 1, got ", options.n_neighbors,
          ".");
  require(options.recall > 0 && options.recall < 1, "recall must be between 0 and 1, got ",
          options.recall, ".");
  if (options.metric.is_precomputed()) {
    if (options.columns.empty()) require_square_table(points, options.metric);
    method_ = make_table_scan(points, options.columns);
    return;
  }
  const auto make = [&](const Rows& searched, const RowIds& ids) {
    if (!options.stored.empty()) {
      Archive archive(options.stored);
      StoredHead head;
      archive(head);
      if (head.version == StoredHead::kVersion) {
        Archive::expect(head.recall >= 0 && head.recall <= 1);
        is_exact_ = false;
        recall_ = head.recall;
        return load_cell_search(searched, options, archive, context);
      }
    }
    const IndexPlan plan = plan_index(point_facts(searched, options, context), options);
    if (plan.cells || plan.postings) {
      const Approximation found =
          plan.cells ? make_cell_search(searched, options, *plan.cells, context)
                     : make_cut_inverted_search(searched, options, *plan.postings, context);
      if (found.is_worthwhile || found.recall >= plan.least_recall) {
        is_exact_ = false;
        recall_ = found.recall;
        sample_ = found.sample;
        if (sample_ && !ids.empty()) found.sample->ids = picked(ids, sample_->ids);
        return found.method;
      }
    }
    return make_exact_search(plan.exact, searched, options.metric, context);
  };
  method_ = options.metric.definition().form == MetricForm::angle
                ? with_blank_rows_apart(points, options.metric, make, context)
                : make(points, {});
}

NeighborIndex index_of(const Rows& rows, const RowIds& ids, IndexOptions options,
                       const Context& context) {
  if (count_of(ids) == rows.rows()) return {rows, options, context};
  if (options.metric.is_precomputed()) options.columns = ids;
  // A subset of a subset holds its own row numbers.
  return {rows.subset(ids).subset(all_rows(count_of(ids))), options, context};
}

std::string NeighborIndex::stored() const {
  if (std::string_view(method_name()) != "cells") return {};
  StoredHead head;
  head.recall = recall_;
  Archive archive;
  archive(head);
  method_->save(archive);
  return std::move(archive.written());
}

double NeighborIndex::recall_of(const Neighbors& lists) const {
  if (!sample_ || lists.indices.cols() != sample_->truth.indices.cols()) return recall_;
  const auto read = [&](Neighbors& found) {
    found.distances = lists.distances(sample_->ids, Eigen::indexing::all);
    return 0.0;
  };
  return sample_->trial(read).recall;
}

const char* NeighborIndex::method_name() const { return method_->name(); }

Neighbors NeighborIndex::search(const Rows& queries, Index n_neighbors,
                                const Context& context) const {
  require(queries.cols() == points_.cols(), "The queries have ", queries.cols(),
          " columns, but the points have ", points_.cols(), ".");
  require(n_neighbors >= 1 && n_neighbors <= points_.rows(), "n_neighbors=", n_neighbors,
          " must be from 1 to the number of rows, ", points_.rows(), ".");
  return run_search(*method_, &queries, queries.rows(), n_neighbors, context);
}

Neighbors NeighborIndex::search_self(Index n_neighbors, const Context& context) const {
  require(n_neighbors >= 1, "n_neighbors must be at least 1, got ", n_neighbors, ".");
  require(n_neighbors < points_.rows(), "n_neighbors=", n_neighbors, " needs at least ",
          n_neighbors + 1, " rows, got ", points_.rows(), "; lower n_neighbors.");
  return run_search(*method_, nullptr, points_.rows(), n_neighbors, context);
}

}  // namespace lowdim
