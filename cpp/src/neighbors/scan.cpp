// Exact search in any metric: every tile of distances.

#include <mutex>

#include "base/magnitude.hpp"
#include "base/row_ids.hpp"
#include "distance/table.hpp"
#include "neighbors/method.hpp"

namespace lowdim {
namespace {

class ScanSearch final : public NeighborIndex::Method {
 public:
  ScanSearch(const Rows& points, Metric metric, const Context& context)
      : ids_(all_rows(points.rows())), distances_(make_distances(points, metric, ids_, context)) {}

  const char* name() const override { return "scan"; }

  void search(const Rows* queries, Neighbors& found, const Context& context) const override {
    const Index size = distances_->block_rows();
    const auto n_points = static_cast<Index>(ids_.size());
    const RowIds asked = all_rows(found.indices.rows());
    // A tile between the points serves its columns too.
    const bool mutual = !queries;
    for (const RowId row : asked) Shortlist(found, row).clear();
    std::vector<std::mutex> locks(asked.size() / size + 1);
    const auto offer = [&](const auto& tile, Index top, Index left) {
      const std::lock_guard<std::mutex> lock(locks[top / size]);
      for (Index i = 0; i < tile.rows(); ++i) {
        Shortlist best(found, top + i);
        double worst = best.worst();
        for (Index j = 0; j < tile.cols(); ++j) {
          if (!(tile(i, j) <= worst) || (!queries && top + i == left + j)) continue;
          best.offer(tile(i, j), static_cast<RowId>(left + j));
          worst = best.worst();
        }
      }
    };
    // Few queries are shared out by their points, each of which is then read once.
    const Index n_asked = found.indices.rows();
    const bool by_points = queries && n_asked <= 4 * size;
    const auto block_of = [&](Index top) {
      const IdRange ids = part_of(asked, top, std::min(n_asked, top + size));
      return queries ? distances_->block_of(*queries, ids) : distances_->block(ids);
    };
    if (by_points) {
      std::vector<DistanceSource::Block> blocks;
      for (Index top = 0; top < n_asked; top += size) blocks.push_back(block_of(top));
      const auto body = [&](Index left, Index end) {
        const DistanceSource::Block points = distances_->block(part_of(ids_, left, end));
        for (Index top = 0; top < n_asked; top += size) {
          offer(distances_->between(blocks[top / size], points), top, left);
        }
      };
      context.parallel_for(n_points, size, body, "neighbours");
    } else {
      const auto body = [&](Index top, Index) {
        const DistanceSource::Block rows = block_of(top);
        for (Index left = mutual ? top : 0; left < n_points; left += size) {
          context.poll();
          const IdRange points = part_of(ids_, left, std::min(n_points, left + size));
          const Matrix tile = distances_->between(rows, distances_->block(points));
          offer(tile, top, left);
          if (mutual && left != top) offer(tile.transpose(), left, top);
        }
      };
      context.parallel_for(n_asked, size, body, "neighbours");
    }
    // The tiles hold distances already, as the keys of a sum do.
    finish_lists(found, Metric("manhattan"), distances_->factor(), context);
  }

 private:
  RowIds ids_;
  std::unique_ptr<DistanceSource> distances_;
};

class TableScan final : public NeighborIndex::Method {
 public:
  TableScan(const Rows& points, RowIds columns) : points_(points), columns_(std::move(columns)) {}

  const char* name() const override { return "scan"; }

  void search(const Rows* queries, Neighbors& found, const Context& context) const override {
    const Table table(queries ? *queries : points_);
    const auto body = [&](Index begin, Index end) {
      RowVector values(table.cols());
      for (Index row = begin; row < end; ++row) {
        (queries ? *queries : points_).read(row, values.data());
        Shortlist best(found, row);
        best.clear();
        double worst = best.worst();
        for (RowId at = 0; at < count_of(columns_); ++at) {
          const double value = values[columns_[at]];
          if (!(value <= worst) || (!queries && at == row)) continue;
          if (value < 0 && queries) {
            require(-value <= kTableRounding * values.maxCoeff<Eigen::PropagateNumbers>(),
                    "A distance to a fitted item is negative; mark unknown pairs with NaN.");
          }
          best.offer(std::max(value, 0.0), at);
          worst = best.worst();
        }
      }
    };
    context.parallel_for(table.rows(), rows_per_chunk(table.cols()), body, "neighbours");
    finish_lists(found, Metric("precomputed"), 1, context);
  }

 private:
  Rows points_;
  RowIds columns_;
};

}  // namespace

SearchMethod make_scan(const Rows& points, Metric metric, const Context& context) {
  return std::make_shared<ScanSearch>(points, metric, context);
}

SearchMethod make_table_scan(const Rows& points, RowIds columns) {
  if (columns.empty()) columns = all_rows(points.rows());
  const auto is_column = [&](RowId column) { return column >= 0 && column < points.cols(); };
  require(
      count_of(columns) == points.rows() && std::all_of(columns.begin(), columns.end(), is_column),
      "Each point needs one of the table's ", points.cols(), " columns.");
  return std::make_shared<TableScan>(points, std::move(columns));
}

}  // namespace lowdim
