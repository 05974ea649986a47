// New rows among fitted clusters.

#include <algorithm>

#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "clustering/plan.hpp"
#include "clustering/state.hpp"
#include "clustering/weights.hpp"
#include "knn_graph/affinities.hpp"
#include "neighbors/method.hpp"

namespace lowdim {
namespace {

/// Calls `use(row, tally, total)` with the votes on each row. A copy of an outlier gets none.
template <class Use>
void count_votes(const ClusteringParts& parts, const Neighbors& near, const RowIds& labels,
                 const Use& use, const Context& context) {
  using namespace clustering;
  const Neighbors nodes = by_node_numbers(near, parts.distinct);
  const Index count = std::min(parts.n_neighbors, near.indices.cols());
  const Index n_labels = *std::max_element(labels.begin(), labels.end()) + 1;
  context.parallel_for(near.indices.rows(), 256, [&](Index begin, Index end) {
    Tally tally(n_labels);
    for (Index row = begin; row < end; ++row) {
      Vector weights = near.distances.row(row).head(count);
      to_probabilities(weights, affinity_power(parts.metric), kPerplexityShare);
      const bool is_outlier = near.distances(row, 0) == 0 && labels[near.indices(row, 0)] < 0;
      double total = 0;
      for (Index at = 0; at < count && !is_outlier; ++at) {
        const RowId node = nodes.indices(row, at);
        const RowId label = labels[near.indices(row, at)];
        if (parts.reaches.size() > 0 && near.distances(row, at) > parts.reaches[node]) continue;
        if (parts.masses.size() > 0)
          weights[at] *= std::min(parts.masses[node], static_cast<double>(count));
        if (label < 0 || !(weights[at] > 0)) continue;
        tally.add(label, weights[at]);
        total += weights[at];
      }
      use(row, tally, total);
      tally.clear();
    }
  });
}

}  // namespace

NeighborClustering::NeighborClustering(const Rows& rows, ClusteringParts parts)
    : state_(std::make_shared<State>()) {
  const Index n_rows = count_of(parts.labels);
  const RowIds& distinct = parts.distinct;
  const Index count = count_of(distinct);
  require(count >= 1 && distinct[0] >= 0 && distinct.back() < n_rows &&
              std::adjacent_find(distinct.begin(), distinct.end(), std::greater_equal()) ==
                  distinct.end() &&
              (parts.reaches.size() == count || parts.reaches.size() == 0) &&
              (parts.masses.size() == count || parts.masses.size() == 0),
          "its distinct rows are not among its rows.");
  require(rows.rows() == 0 || rows.rows() == n_rows, "its labels do not match its rows.");
  const auto [lowest, highest] = std::minmax_element(parts.labels.begin(), parts.labels.end());
  require(*lowest >= -1 && *highest < count, "its labels are out of range.");
  require(parts.n_neighbors >= 1 && parts.n_neighbors <= count,
          "its number of neighbours is out of range.");
  state_->n_clusters = *highest + 1;
  // A search of a table reads only the queries.
  state_->rows = parts.metric.is_precomputed()
                     ? Rows(static_cast<const float*>(nullptr), n_rows, n_rows)
                     : rows;
  state_->index = std::make_shared<LazyIndex>(
      state_->rows, distinct, bounded_search(parts.metric, parts.n_neighbors, parts.seed));
  state_->parts = std::move(parts);
}

std::string NeighborClustering::stored_index() const { return state_->index->stored(); }

NeighborClustering NeighborClustering::with_index(std::string_view stored,
                                                  const Context& context) const {
  NeighborClustering other = *this;
  other.state_ = std::make_shared<State>(*state_);
  other.state_->index = state_->index->restored(stored, context);
  return other;
}

const ClusteringParts& NeighborClustering::parts() const { return state_->parts; }
Index NeighborClustering::n_clusters() const { return state_->n_clusters; }

Neighbors NeighborClustering::nearest(const Rows& rows, const Context& context) const {
  require(state_->rows.rows() > 0, "These clusters were found from a graph alone, so they have no ",
          "rows to compare new ones with; pass X to fit as well.");
  return by_row_numbers(state_->index->get(context).search(rows, parts().n_neighbors, context),
                        parts().distinct);
}

Matrix NeighborClustering::transform(const Rows& rows, const Context& context) const {
  Matrix shares = Matrix::Zero(rows.rows(), n_clusters());
  const auto use = [&](Index row, const clustering::Tally& tally, double total) {
    for (const RowId label : tally.labels()) shares(row, label) = tally[label] / total;
  };
  count_votes(parts(), nearest(rows, context), parts().labels, use, context);
  return shares;
}

RowIds NeighborClustering::predict(const Rows& rows, const Context& context) const {
  return vote(nearest(rows, context), parts().labels, context).labels;
}

Votes NeighborClustering::vote(const Neighbors& near, const RowIds& labels,
                               const Context& context) const {
  require(labels.size() == parts().labels.size(), "There must be a label for each fitted row.");
  Votes votes{RowIds(near.indices.rows(), -1), Vector::Zero(near.indices.rows())};
  const auto use = [&](Index row, const clustering::Tally& tally, double total) {
    RowId& best = votes.labels[row];
    for (const RowId label : tally.labels()) {
      if (best < 0 || tally[label] > tally[best]) best = label;
    }
    if (near.distances(row, 0) == 0) best = labels[near.indices(row, 0)];
    if (best >= 0 && total > 0) votes.confidences[row] = tally[best] / total;
  };
  count_votes(parts(), near, labels, use, context);
  return votes;
}

}  // namespace lowdim
