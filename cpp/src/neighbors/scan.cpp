// Exact search in any metric: every tile of distances.

#include <mutex>

#include "base/row_ids.hpp"
#include "distance/source.hpp"
#include "neighbors/method.hpp"

namespace lowdim {
namespace {

class ScanSearch final : public NeighborIndex::Method {
 public:
  ScanSearch(const Rows& points, Metric metric, const Context& context)
      : ids_(all_rows(points.rows())),
        distances_(make_distances(points, metric, ids_, context)),
        is_table_(metric.is_precomputed()) {}

  const char* name() const override { return "scan"; }

  void search(const Rows* queries, Neighbors& found, const Context& context) const override {
    const Index size = distances_->block_rows();
    const auto n_points = static_cast<Index>(ids_.size());
    const RowIds asked = all_rows(found.indices.rows());
    // A tile between the points serves its columns too, unless it costs nothing.
    const bool mutual = !queries && !is_table_;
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
    finish_lists(found, Metric(is_table_ ? "precomputed" : "manhattan"), distances_->factor(),
                 context);
  }

 private:
  RowIds ids_;
  std::unique_ptr<DistanceSource> distances_;
  bool is_table_;
};

}  // namespace

SearchMethod make_scan(const Rows& points, Metric metric, const Context& context) {
  return std::make_shared<ScanSearch>(points, metric, context);
}

}  // namespace lowdim
