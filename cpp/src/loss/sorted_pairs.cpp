// Exact monotone regression, on the list of all pairs by rising dissimilarity.

#include <algorithm>
#include <cmath>

#include "kernels/pairs.hpp"
#include "loss/isotonic.hpp"
#include "loss/monotone_stress.hpp"

namespace lowdim {
namespace {

struct RankedPair {
  RowId first;
  RowId second;
  float distance;  ///< On the map.
};

class SortedPairs final : public PairOrder {
 public:
  SortedPairs(const DistanceSource& distances, const RowIds& items, const Context& context);

  Index n_pairs() const override { return static_cast<Index>(pairs.size()); }
  Index n_levels() const override { return static_cast<Index>(values.size()); }
  std::unique_ptr<Disparities> disparities() const override;

  Index n_items;
  std::vector<RankedPair> pairs;
  std::vector<double> values;  ///< The distinct dissimilarities.
  std::vector<Index> starts;   ///< Of the pairs of each, and then their end.
};

SortedPairs::SortedPairs(const DistanceSource& distances, const RowIds& items,
                         const Context& context)
    : n_items(static_cast<Index>(items.size())) {
  Matrix table(n_items, n_items);
  const Index step = distances.block_rows();
  context.parallel_for(n_items, step, [&](Index top, Index end) {
    const DistanceSource::Block rows = distances.block(part_of(items, top, end));
    for (Index left = top; left < n_items; left += step) {
      context.poll();
      const Index right = std::min(left + step, n_items);
      table.block(top, left, end - top, right - left) =
          distances.between(rows, distances.block(part_of(items, left, right)));
    }
  });
  std::vector<std::pair<double, RankedPair>> known;
  for (RowId i = 0; i < n_items; ++i) {
    for (RowId j = i + 1; j < n_items; ++j) {
      if (table(i, j) >= 0) known.push_back({without_rounding(table(i, j)), {i, j, 0}});
    }
  }
  std::sort(known.begin(), known.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });
  for (const auto& [value, pair] : known) {
    if (values.empty() || value > values.back()) {
      values.push_back(value);
      starts.push_back(static_cast<Index>(pairs.size()));
    }
    pairs.push_back(pair);
  }
  starts.push_back(static_cast<Index>(pairs.size()));
}

class SortedDisparities final : public Disparities {
 public:
  explicit SortedDisparities(const SortedPairs& order)
      : order_(order),
        pairs_(order.pairs),
        table_(MatrixF::Constant(order.n_items, order.n_items, kernels::kNoTarget)) {}

  double regress(const RowsF& map, const Context& context) override {
    context.poll();
    for (RankedPair& pair : pairs_) {
      float square = 0;
      for (Index c = 0; c < map.cols(); ++c) {
        const float difference = map(pair.first, c) - map(pair.second, c);
        square += difference * difference;
      }
      pair.distance = std::sqrt(square);
    }
    for (Index level = 0; level < order_.n_levels(); ++level) {
      if (order_.starts[level + 1] - order_.starts[level] == 1) continue;
      std::sort(pairs_.begin() + order_.starts[level], pairs_.begin() + order_.starts[level + 1],
                [](const RankedPair& a, const RankedPair& b) { return a.distance < b.distance; });
    }
    isotonic_.clear();
    for (const RankedPair& pair : pairs_) isotonic_.add(pair.distance, 1);
    const double squares = isotonic_.fit(fitted_);
    for (std::size_t at = 0; at < pairs_.size(); ++at) {
      table_(pairs_[at].first, pairs_[at].second) = fitted_[at];
    }
    return squares;
  }

  Matrix curve() const override {
    Matrix knots(order_.n_levels(), 3);
    for (Index level = 0; level < knots.rows(); ++level) {
      knots.row(level) << order_.values[level], fitted_[order_.starts[level]],
          fitted_[order_.starts[level + 1] - 1];
    }
    return knots;
  }

  void fill(const Targets& targets) const override {
    const Index rows = targets.rows.size();
    const Index cols = targets.cols.size();
    Eigen::Map<MatrixF>(targets.values, rows, targets.row_step).leftCols(cols) =
        static_cast<float>(targets.factor) *
        table_.block(targets.rows[0], targets.cols[0], rows, cols);
  }

 private:
  const SortedPairs& order_;
  std::vector<RankedPair> pairs_;  ///< Within a tie, by rising distance.
  Isotonic isotonic_;
  std::vector<float> fitted_;
  MatrixF table_;  ///< Negative where a pair does not count.
};

std::unique_ptr<Disparities> SortedPairs::disparities() const {
  return std::make_unique<SortedDisparities>(*this);
}

}  // namespace

std::unique_ptr<PairOrder> sorted_pairs(const DistanceSource& distances, const RowIds& items,
                                        const Context& context) {
  return std::make_unique<SortedPairs>(distances, items, context);
}

}  // namespace lowdim
