#include <array>
#include <numeric>

#include "base/magnitude.hpp"
#include "neighbors/method.hpp"
#include "neighbors/partition.hpp"

namespace lowdim {
namespace {

constexpr Index kLeafSize = 32;
constexpr Index kQueriesPerChunk = 512;

Matrix scaled_copy(const Rows& rows, double factor, const Context& context) {
  Matrix copy(rows.rows(), rows.cols());
  context.parallel_for(rows.rows(), rows_per_chunk(rows.cols()), [&](Index begin, Index end) {
    copy.middleRows(begin, end - begin) = rows.block(begin, end) * factor;
  });
  return copy;
}

class KdTree final : public NeighborIndex::Method {
 public:
  KdTree(const Rows& rows, Metric metric, const Context& context)
      : metric_(metric), factor_(search_factor(rows, metric, context)) {
    const Matrix points = scaled_copy(metric.view(rows), factor_, context);
    tree_ = partition(points, kLeafSize, context);
    sorted_.resize(points.rows(), points.cols());
    context.parallel_for(points.rows(), 8192, [&](Index begin, Index end) {
      for (Index at = begin; at < end; ++at) sorted_.row(at) = points.row(tree_.order[at]);
    });
    bound_cells();
  }

  const char* name() const override { return "tree"; }

  void search(const Rows* queries, Neighbors& found, const Context& context) const override {
    // Queries are taken in tree order, so that each finds its leaves in the cache.
    const Matrix outside =
        queries ? scaled_copy(metric_.view(*queries), factor_, context) : Matrix();
    const RowIds outside_order = queries ? in_tree_order(outside, context) : RowIds();
    const Index k = found.indices.cols();
    const auto body = [&](Index begin, Index end) {
      Vector distances(k);
      RowIds ids(k);
      for (Index at = begin; at < end; ++at) {
        const RowId row = queries ? outside_order[at] : tree_.order[at];
        __builtin_prefetch(&found.distances(row, 0), 1);
        __builtin_prefetch(&found.distances(row, k - 1), 1);
        __builtin_prefetch(&found.indices(row, 0), 1);
        __builtin_prefetch(&found.indices(row, k - 1), 1);
        Query query{queries ? outside.row(row).data() : sorted_.row(at).data(), queries ? -1 : at,
                    Shortlist(distances.data(), ids.data(), k)};
        query.best.clear();
        if (sorted_.cols() == 3) {
          visit<3>(0, query);
        } else if (sorted_.cols() == 2) {
          visit<2>(0, query);
        } else {
          visit<0>(0, query);
        }
        std::copy_n(distances.data(), k, &found.distances(row, 0));
        std::copy_n(ids.data(), k, &found.indices(row, 0));
      }
    };
    context.parallel_for(found.indices.rows(), 1 + kQueriesPerChunk * 12 / (k + 11), body,
                         "neighbours");
    finish_lists(found, metric_, factor_, context);
  }

 private:
  struct Query {
    const double* point;
    Index own_position;
    Shortlist best;
  };

  void bound_cells() {
    const auto n_cells = static_cast<Index>(tree_.cells.size());
    const Index cols = sorted_.cols();
    boxes_.resize(n_cells, 2 * cols);
    least_ids_.resize(n_cells);
    for (Index c = n_cells - 1; c >= 0; --c) {
      const Partition::Cell& cell = tree_.cells[c];
      const auto members = sorted_.middleRows(cell.begin, cell.end - cell.begin);
      const bool leaf = cell.lower == 0;
      for (Index axis = 0; axis < cols; ++axis) {
        boxes_(c, axis) = leaf ? members.col(axis).minCoeff()
                               : boxes_.col(axis).segment(cell.lower, 2).minCoeff();
        boxes_(c, cols + axis) = leaf ? members.col(axis).maxCoeff()
                                      : boxes_.col(cols + axis).segment(cell.lower, 2).maxCoeff();
      }
      least_ids_[c] = leaf ? tree_.order[cell.begin]
                           : std::min(least_ids_[cell.lower], least_ids_[cell.lower + 1]);
    }
  }

  RowIds in_tree_order(const Matrix& queries, const Context& context) const {
    RowIds order(queries.rows());
    std::iota(order.begin(), order.end(), 0);
    if (queries.rows() * 16 < static_cast<Index>(tree_.cells.size())) return order;
    RowIds slots(queries.rows());
    context.parallel_for(queries.rows(), 4096, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        const Partition::Cell* cell = tree_.cells.data();
        while (cell->lower != 0) {
          cell = &tree_.cells[cell->lower + int{queries(row, cell->axis) > cell->split}];
        }
        slots[row] = cell->begin / 8;
      }
    });
    RowIds starts(sorted_.rows() / 8 + 2);
    for (const RowId slot : slots) ++starts[slot + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (RowId row = 0; row < queries.rows(); ++row) order[starts[slots[row]]++] = row;
    return order;
  }

  /// `Cols` is the number of columns, or 0 if that is known only at run time.
  template <Index Cols>
  void visit(RowId at, Query& query) const {
    const Partition::Cell& cell = tree_.cells[at];
    if (cell.lower == 0) return scan<Cols>(cell, query);
    const double offset = query.point[cell.axis] - cell.split;
    visit<Cols>(cell.lower + int{offset > 0}, query);
    if (offset * offset > query.best.worst()) return;

    const RowId far = cell.lower + int{offset <= 0};
    const Index cols = Cols > 0 ? Cols : sorted_.cols();
    const double* box = boxes_.row(far).data();
    double distance = 0;
    for (Index axis = 0; axis < cols; ++axis) {
      const double value = query.point[axis];
      const double gap = value - std::min(std::max(value, box[axis]), box[cols + axis]);
      distance += gap * gap;
    }
    // The index matters among many copies, which would otherwise all be visited.
    if (query.best.admits(distance, least_ids_[far])) visit<Cols>(far, query);
  }

  template <Index Cols>
  void scan(const Partition::Cell& leaf, Query& query) const {
    const Index cols = Cols > 0 ? Cols : sorted_.cols();
    const double worst = query.best.worst();
    std::array<double, kLeafSize + 1> distances;
    std::array<RowId, kLeafSize + 1> positions;
    Index count = 0;
    for (RowId at = leaf.begin; at < leaf.end; ++at) {
      const double* point = sorted_.data() + at * cols;
      double distance = 0;
      for (Index axis = 0; axis < cols; ++axis) {
        distance += (point[axis] - query.point[axis]) * (point[axis] - query.point[axis]);
      }
      distances[count] = distance;
      positions[count] = at;
      count += int{distance <= worst} & int{at != query.own_position};
    }
    for (Index c = 0; c < count; ++c) query.best.offer(distances[c], tree_.order[positions[c]]);
  }

  Metric metric_;
  double factor_;
  Partition tree_;
  Matrix sorted_;     // The points in tree order.
  Matrix boxes_;      // For each cell: the least of each coordinate, then the greatest.
  RowIds least_ids_;  // For each cell.
};

}  // namespace

SearchMethod make_kd_tree(const Rows& points, Metric metric, const Context& context) {
  return std::make_shared<KdTree>(points, metric, context);
}

}  // namespace lowdim
