// Exact search among sparse rows, by an inverted index. A pair's sums are those of its two rows
// alone, corrected for the columns that they share. That gives a bound, and the few pairs that it
// lets through are measured by their differences.

#include <array>

#include "base/row_ids.hpp"
#include "distance/metric.hpp"
#include "distance/sparse.hpp"
#include "neighbors/method.hpp"

namespace lowdim {
namespace {

/// Taken off a row's own first sum, to cover the rounding of the corrections.
constexpr double kBoundShare = 1 - 1e-11;

class InvertedSearch final : public NeighborIndex::Method {
 public:
  InvertedSearch(const Rows& points, Metric metric, const Context& context)
      : metric_(metric),
        width_(points.cols()),
        factor_(search_factor(points, metric, context)),
        rows_(points.rows()),
        first_(points.rows()),
        second_(points.rows()) {
    context.parallel_for(points.rows(), 256, [&](Index begin, Index end) {
      SparseKeys keys(metric, width_);
      for (Index row = begin; row < end; ++row) {
        read_entries(points, row, metric, factor_, rows_[row]);
        const kernels::MetricSums own = keys.sums({}, rows_[row]);
        first_[row] = kBoundShare * own.first;
        second_[row] = own.second;
      }
    });
    invert(context);
    // Among the rows that share nothing with a query, the nearest lead one of these orders.
    orders_.fill(all_rows(points.rows()));
    const auto sort_by = [](RowIds& order, const Vector& values) {
      std::stable_sort(order.begin(), order.end(),
                       [&](RowId a, RowId b) { return values[a] < values[b]; });
    };
    sort_by(orders_[1], first_);
    sort_by(orders_[2], second_);
    sort_by(orders_[3], -second_);
  }

  const char* name() const override { return "inverted index"; }

  void search(const Rows* queries, Neighbors& found, const Context& context) const override {
    const auto body = [&](Index begin, Index end) {
      Searcher searcher(*this, found.indices.cols());
      Entries entries;
      for (Index row = begin; row < end; ++row) {
        context.poll();
        if (queries) read_entries(*queries, row, metric_, factor_, entries);
        searcher.run(queries ? entries : rows_[row], queries ? -1 : row, Shortlist(found, row));
      }
    };
    // A searcher takes time in proportion to the points to set up.
    context.parallel_for(found.indices.rows(), 32 + first_.size() / 256, body, "neighbours");
    finish_lists(found, metric_, factor_, context);
  }

 private:
  class Searcher {
   public:
    Searcher(const InvertedSearch& index, Index count)
        : index_(index),
          count_(count),
          keys_(index.metric_, index.width_),
          first_(index.first_),
          second_(index.second_),
          seen_(first_.size()) {}

    void run(const Entries& query, Index own, Shortlist best) {
      best.clear();
      kernels::MetricSums base = keys_.sums(query, {});
      base.first *= kBoundShare;
      const auto measure = [&](RowId row, double bound) {
        if (row == own || !best.admits(std::max(bound, 0.0), row)) return;
        best.offer(keys_.key(query, index_.rows_[row]), row);
      };
      if (8 * share(query) > first_.size()) {
        try_all(base, best, measure);
      } else {
        try_sharing(base, measure);
      }
    }

   private:
    /// Corrects the sums, and returns how many values that took.
    Index share(const Entries& query) {
      Index total = 0;
      postings_.clear();
      for (const Rows::Entry& entry : query) {
        postings_.push_back(index_.postings_of(entry.column));
        kernels_.share(entry.value, postings_.back(), {first_.data(), second_.data()});
        total += postings_.back().count;
      }
      return total;
    }

    template <class Measure>
    void try_all(kernels::MetricSums base, const Shortlist& best, const Measure& measure) {
      std::array<double, 256> bounds;
      for (Index begin = 0; begin < first_.size(); begin += bounds.size()) {
        const Index count = std::min<Index>(bounds.size(), first_.size() - begin);
        kernels_.keys({&first_[begin], &second_[begin]}, base, count, index_.width_, bounds.data());
        first_.segment(begin, count) = index_.first_.segment(begin, count);
        second_.segment(begin, count) = index_.second_.segment(begin, count);
        for (Index run = 0; run < count; run += 16) {
          const Index size = std::min<Index>(16, count - run);
          using Run = Eigen::Map<Eigen::Array<double, 16, 1>>;
          if (size == 16 && Run(&bounds[run]).minCoeff() > best.worst()) continue;
          for (Index at = run; at < run + size; ++at) measure(begin + at, bounds[at]);
        }
      }
    }

    template <class Measure>
    void try_sharing(kernels::MetricSums base, const Measure& measure) {
      tried_.clear();
      const auto try_row = [&](RowId row) {
        if (seen_[row]) return false;
        seen_[row] = 1;
        tried_.push_back(row);
        double bound = 0;
        kernels_.keys({&first_[row], &second_[row]}, base, 1, index_.width_, &bound);
        measure(row, bound);
        return true;
      };
      for (const kernels::Postings& column : postings_) {
        for (Index at = 0; at < column.count; ++at) try_row(column.rows[at]);
      }
      for (const RowIds& order : index_.orders_) {
        Index n_new = 0;
        for (auto row = order.begin(); row != order.end() && n_new <= count_; ++row) {
          n_new += Index{try_row(*row)};
        }
      }
      for (const RowId row : tried_) {
        seen_[row] = 0;
        first_[row] = index_.first_[row];
        second_[row] = index_.second_[row];
      }
    }

    const InvertedSearch& index_;
    const kernels::MetricKernels& kernels_ = index_.metric_.definition().kernels();
    Index count_;
    SparseKeys keys_;
    Vector first_;
    Vector second_;
    std::vector<char> seen_;
    RowIds tried_;
    std::vector<kernels::Postings> postings_;
  };

  /// Only the columns that hold a value get a list, so memory does not grow with the others.
  void invert(const Context& context) {
    for (const Entries& row : rows_) {
      for (const Rows::Entry& entry : row) columns_.push_back(entry.column);
      if (columns_.size() > 2 * n_sorted_ + (1 << 16)) sort_columns(context);
    }
    sort_columns(context);
    postings_.offsets.assign(columns_.size() + 2, 0);
    for (const Entries& row : rows_) {
      context.poll();
      for (const Rows::Entry& entry : row) ++postings_.offsets[position_of(entry.column) + 2];
    }
    std::partial_sum(postings_.offsets.begin(), postings_.offsets.end(), postings_.offsets.begin());
    postings_.targets.resize(postings_.offsets.back());
    postings_.values.resize(postings_.offsets.back());
    for (RowId row = 0; row < first_.size(); ++row) {
      context.poll();
      for (const Rows::Entry& entry : rows_[row]) {
        const Index at = postings_.offsets[position_of(entry.column) + 1]++;
        postings_.targets[at] = row;
        postings_.values[at] = entry.value;
      }
    }
    postings_.offsets.pop_back();
  }

  void sort_columns(const Context& context) {
    context.poll();
    std::sort(columns_.begin(), columns_.end());
    columns_.erase(std::unique(columns_.begin(), columns_.end()), columns_.end());
    n_sorted_ = columns_.size();
  }

  Index position_of(RowId column) const {
    return std::lower_bound(columns_.begin(), columns_.end(), column) - columns_.begin();
  }

  kernels::Postings postings_of(RowId column) const {
    const Index at = position_of(column);
    if (at == postings_.size() || columns_[at] != column) return {nullptr, nullptr, 0};
    return {postings_.row(at).first, postings_.row_values(at).data(), postings_.row(at).size()};
  }

  Metric metric_;
  Index width_;
  double factor_;
  std::vector<Entries> rows_;
  Vector first_;  // The sums of each row with an empty query.
  Vector second_;
  RowIds columns_;
  std::size_t n_sorted_ = 0;
  Adjacency postings_;
  std::array<RowIds, 4> orders_;
};

}  // namespace

SearchMethod make_inverted_search(const Rows& points, Metric metric, const Context& context) {
  return std::make_shared<InvertedSearch>(points, metric, context);
}

}  // namespace lowdim
