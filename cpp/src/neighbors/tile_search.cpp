// Exact search in many dimensions. For a tile of queries by points, one matrix product of coarse
// sketches bounds every distance from below. The few pairs that could still enter a shortlist are
// tried on the fine sketch, and the last are measured by direct differences. Where the bounds rule
// out little, the tile is multiplied out in full instead.

#include <atomic>
#include <mutex>
#include <utility>

#include "base/random.hpp"
#include "distance/pair_keys.hpp"
#include "kernels/search.hpp"
#include "linalg/product.hpp"
#include "neighbors/method.hpp"
#include "neighbors/sketch.hpp"

namespace lowdim {
namespace {

/// All blocks meet their nearest few first, which makes the shortlists tight for the rest.
constexpr Index kFirstRoundTiles = 6;

/// What the threads of one search share. When the queries are the points themselves, a tile serves
/// the shortlists of both its rows and its columns, which halves the work.
struct SearchState {
  SearchState(const Sketcher& sketcher, const SketchedRows& queries, const SketchedRows& points,
              PairKeys keys, Neighbors& found)
      : sketcher(sketcher),
        queries(queries),
        points(points),
        mutual(&queries == &points),
        complete(sketcher, points),
        keys(std::move(keys)),
        found(found),
        limits(Eigen::VectorXf::Constant(queries.source.rows(),
                                         std::numeric_limits<float>::infinity())),
        locks(queries.n_blocks()),
        claimed(queries.n_blocks() * points.n_blocks() / 64 + 1) {}

  /// True for the first caller alone.
  bool claim(Index row_block, Index col_block) {
    if (mutual && row_block > col_block) std::swap(row_block, col_block);
    const Index tile = row_block * points.n_blocks() + col_block;
    const std::uint64_t bit = std::uint64_t{1} << (tile % 64);
    return (claimed[tile / 64].fetch_or(bit) & bit) == 0;
  }

  Eigen::VectorXf block_limits(Index block) {
    const std::lock_guard<std::mutex> lock(locks[block]);
    return limits.segment(queries.starts[block], queries.block_size(block));
  }

  const Sketcher& sketcher;
  const SketchedRows& queries;
  const SketchedRows& points;
  bool mutual;
  CompleteBlocks complete;
  PairKeys keys;  // For each block to copy.
  Neighbors& found;
  Eigen::VectorXf limits;         // Half the worst squared distance on each query's shortlist.
  std::vector<std::mutex> locks;  // For the shortlists and limits of each block of queries.
  std::vector<std::atomic<std::uint64_t>> claimed;
};

/// Works through the tiles of one block of queries.
class BlockSearch {
 public:
  BlockSearch(SearchState& state, Index block)
      : state_(state),
        keys_(state.keys),
        block_(block),
        first_(state.queries.starts[block]),
        size_(state.queries.block_size(block)) {}

  void run(Index most_tiles, const Context& context) {
    const SketchedRows& points = state_.points;
    const auto low = state_.queries.lowest.row(block_);
    const auto high = state_.queries.highest.row(block_);
    const auto half_gap = [&](Index other) {
      const auto gaps = (points.lowest.row(other) - high).cwiseMax(low - points.highest.row(other));
      return 0.5 * gaps.cwiseMax(0).squaredNorm();
    };
    row_limits_ = state_.block_limits(block_);
    const float first_limit = row_limits_.maxCoeff();
    std::vector<std::pair<double, Index>> by_distance;
    for (Index other = 0; other < points.n_blocks(); ++other) {
      if (half_gap(other) > first_limit) continue;
      const auto between = points.lowest.row(other) + points.highest.row(other) - low - high;
      by_distance.emplace_back(between.squaredNorm(), other);
    }
    const Index count = std::min(most_tiles, static_cast<Index>(by_distance.size()));
    std::partial_sort(by_distance.begin(), by_distance.begin() + count, by_distance.end());
    for (Index at = 0; at < count; ++at) {
      const Index other = by_distance[at].second;
      if (half_gap(other) > row_limits_.maxCoeff() || !state_.claim(block_, other)) continue;
      context.poll();
      search_tile(other);
      row_limits_ = state_.block_limits(block_);
    }
  }

 private:
  /// Positions within the tile, and a lower bound of half the squared distance.
  struct Pair {
    RowId row;
    RowId col;
    float bound;
  };

  void search_tile(Index other) {
    const SketchedRows& points = state_.points;
    const Index n_cols = points.block_size(other);
    diagonal_ = state_.mutual && other == block_;
    col_limits_ = state_.mutual ? state_.block_limits(other)
                                : Eigen::VectorXf::Constant(n_cols, -1e38F).eval();
    // A full product pays off once a tenth of the pairs would need measuring.
    const Index n_pairs = size_ * n_cols;
    const bool may_multiply = state_.sketcher.is_lossy() && size_ >= 16;
    const Index most = !may_multiply ? n_pairs : n_pairs / (points.fine.rows.size() > 0 ? 2 : 10);
    // After a run of full products, the sketches are tried only now and then.
    bool pruned = (full_products_ < 3 || full_products_ % 8 == 0) &&
                  collect(state_.queries.coarse, first_, points.coarse, points.starts[other], most);
    if (pruned && points.fine.rows.size() > 0) {
      refine(points.starts[other]);
      pruned = !may_multiply || static_cast<Index>(pairs_.size()) <= n_pairs / 10;
    }
    full_products_ = pruned ? 0 : full_products_ + 1;
    if (!pruned) {
      if (own_rows_.rows.size() == 0) state_.sketcher.complete(state_.queries, block_, own_rows_);
      collect(own_rows_, 0, state_.complete.get(other, other_rows_), 0, n_pairs);
    }
    if (state_.mutual && !diagonal_) {
      const std::scoped_lock lock(state_.locks[block_], state_.locks[other]);
      measure(points.starts[other]);
    } else {
      const std::lock_guard<std::mutex> lock(state_.locks[block_]);
      measure(points.starts[other]);
    }
  }

  /// Lists the pairs that the sketches cannot rule out, and gives up beyond `most` of them.
  bool collect(const Sketch& rows, Index first_row, const Sketch& cols, Index first_col,
               Index most) {
    const Index n_cols = col_limits_.size();
    storage_.resize(std::max<std::size_t>(storage_.size(), size_ * n_cols));
    columns_.resize(n_cols);
    Eigen::Map<MatrixF> dots(storage_.data(), size_, n_cols);
    multiply(rows.rows.middleRows(first_row, size_),
             cols.rows.middleRows(first_col, n_cols).transpose(), dots);
    const float* half_norms = cols.half_norms.data() + first_col;
    pairs_.clear();
    for (RowId row = 0; row < size_; ++row) {
      const float half_norm = rows.half_norms[first_row + row];
      const Index count =
          kernels_.wanted_columns({dots.row(row).data(), half_norms, col_limits_.data(), half_norm,
                                   row_limits_[row], diagonal_ ? row : n_cols},
                                  columns_.data());
      if (static_cast<Index>(pairs_.size()) + count > most) return false;
      for (Index at = 0; at < count; ++at) {
        const RowId col = columns_[at];
        pairs_.push_back({row, col, half_norm + half_norms[col] - dots(row, col)});
      }
    }
    return true;
  }

  void refine(Index first_col) {
    const Sketch& rows = state_.queries.fine;
    const Sketch& cols = state_.points.fine;
    std::size_t kept = 0;
    for (Pair pair : pairs_) {
      const Index row = first_ + pair.row;
      const Index col = first_col + pair.col;
      pair.bound =
          rows.half_norms[row] + cols.half_norms[col] -
          kernels_.dot(rows.rows.row(row).data(), cols.rows.row(col).data(), rows.rows.cols());
      pairs_[kept] = pair;
      kept += std::size_t{pair.bound <= std::max(row_limits_[pair.row], col_limits_[pair.col])};
    }
    pairs_.resize(kept);
  }

  void measure(Index first_col) {
    for (const Pair& pair : pairs_) {
      const Index row = first_ + pair.row;
      const Index col = first_col + pair.col;
      if (pair.bound > state_.limits[row] && (!state_.mutual || pair.bound > state_.limits[col])) {
        continue;
      }
      const RowId query = state_.queries.order[row];
      const RowId point = state_.points.order[col];
      // In one order, whichever of the two blocks took the tile.
      const double distance =
          state_.mutual && point < query ? keys_(point, query) : keys_(query, point);
      offer(row, query, distance, point);
      if (state_.mutual) offer(col, point, distance, query);
    }
  }

  void offer(Index position, RowId query, double distance, RowId point) {
    if (0.5 * distance > state_.limits[position]) return;
    Shortlist best(state_.found, query);
    best.offer(distance, point);
    // Rounded up, so that no tie is lost.
    state_.limits[position] = best.worst() < 1e38
                                  ? static_cast<float>(0.5000001 * best.worst() + 1e-37)
                                  : std::numeric_limits<float>::infinity();
  }

  const kernels::Search& kernels_ = kernels::active<kernels::Search>();
  SearchState& state_;
  PairKeys keys_;
  Index block_;
  Index first_;
  Index size_;
  bool diagonal_ = false;
  Index full_products_ = 0;
  Eigen::VectorXf row_limits_;
  Eigen::VectorXf col_limits_;
  Sketch own_rows_;
  Sketch other_rows_;
  std::vector<float> storage_;
  RowIds columns_;
  std::vector<Pair> pairs_;
};

class TileSearch final : public NeighborIndex::Method {
 public:
  TileSearch(const Rows& points, Metric metric, const Context& context)
      : measured_(points, metric, context),
        factor_(search_factor(points, metric, context)),
        sketcher_(measured_.view, factor_, context),
        points_(sketcher_.sketch(measured_.view, context)) {}

  const char* name() const override { return "tiles"; }

  void search(const Rows* queries, Neighbors& found, const Context& context) const override {
    const MeasuredRows asked(queries ? *queries : Rows(), measured_.metric, context);
    const SketchedRows outside = queries ? sketcher_.sketch(asked.view, context) : SketchedRows();
    SearchState state(sketcher_, queries ? outside : points_, points_,
                      {queries ? asked : measured_, measured_, factor_}, found);
    context.parallel_for(found.indices.rows(), 1024, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) Shortlist(found, row).clear();
    });
    // Shuffled, so that the threads seldom want the same block's lock.
    RowIds blocks = Random(0).sample(state.queries.n_blocks(), state.queries.n_blocks());
    Random(0).shuffle(blocks);
    for (const Index most_tiles : {Index{1}, kFirstRoundTiles, points_.n_blocks()}) {
      const auto body = [&](Index at, Index) {
        BlockSearch(state, blocks[at]).run(most_tiles, context);
      };
      context.parallel_for(state.queries.n_blocks(), 1, body, "neighbours");
    }
    finish_lists(found, measured_.metric, factor_, context);
  }

 private:
  MeasuredRows measured_;
  double factor_;
  Sketcher sketcher_;
  SketchedRows points_;
};

}  // namespace

SearchMethod make_tile_search(const Rows& points, Metric metric, const Context& context) {
  return std::make_shared<TileSearch>(points, metric, context);
}

}  // namespace lowdim
