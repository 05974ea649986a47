#include "space/kmeans.hpp"

#include "base/random.hpp"
#include "knn_graph/stable_index.hpp"

namespace lowdim {
namespace {

constexpr int kLloydRounds = 6;

/// Each point's nearest centre, numbered so that no label is unused.
Labels assign(const Points& points, Matrix centres, const Context& context) {
  RowIds numbers(centres.rows(), -1);
  const StableIndex index{Points(std::move(centres))};
  Labels labels{index.nearest({points, {}}, 1, context).targets};
  for (RowId& label : labels.of_row) {
    if (numbers[label] < 0) numbers[label] = static_cast<RowId>(labels.count++);
    label = numbers[label];
  }
  return labels;
}

}  // namespace

Labels kmeans(const Points& points, Index count, std::uint64_t seed, const Context& context) {
  const RowIds first = Random(seed, 1).sample(points.size(), count);
  Labels labels = assign(points, points.rows().gather(first), context);
  for (int round = 1; round < kLloydRounds; ++round) {
    context.report("landmarks", round, kLloydRounds);
    labels = assign(points, centroids_of(points, labels, context), context);
  }
  return labels;
}

Matrix centroids_of(const Rows& rows, const Labels& labels, const Context& context) {
  const std::vector<RowIds> members = labels.members();
  Matrix means = Matrix::Zero(labels.count, rows.cols());
  context.parallel_for(labels.count, 64, [&](Index begin, Index end) {
    RowVector first(rows.cols());
    RowVector values(rows.cols());
    for (Index label = begin; label < end; ++label) {
      // Summing differences keeps the digits that a large offset would take.
      rows.read(members[label][0], first.data());
      const double share = 1 / static_cast<double>(members[label].size());
      for (const RowId row : members[label]) {
        rows.read(row, values.data());
        means.row(label) += share * (values - first);
      }
      means.row(label) += first;
    }
  });
  return means;
}

}  // namespace lowdim
