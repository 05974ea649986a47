#include "neighbors/cells.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "linalg/product.hpp"

namespace lowdim {
namespace {

constexpr double kMostChildren = 64;
/// Each child of a split is trained on this many points, in this many rounds.
constexpr Index kPointsPerChild = 48;
constexpr int kSplitRounds = 4;
/// A row's nearest centroid is nearly always among this many around its leaf.
constexpr Index kAroundLeaf = 48;
/// The search seldom tries more cells than these.
constexpr Index kListedCells = 512;
/// Rounds of Lloyd's algorithm over all points, which straighten the borders between branches.
constexpr int kCellRounds = 2;

Eigen::RowVectorXf mean_of(const MatrixF& points, IdRange ids) {
  // From the first point, so that the mean of copies is the point itself.
  Eigen::RowVectorXf sum = Eigen::RowVectorXf::Zero(points.cols());
  for (const RowId id : ids) sum += points.row(id) - points.row(ids[0]);
  return points.row(ids[0]) + sum / static_cast<float>(ids.size());
}

/// Centroids that divide the listed points into parts, or parts of parts, of about `cell_size`.
LocalCentroids split_of(const MatrixF& points, const RowIds& ids, Index cell_size, Random random) {
  const double cells = static_cast<double>(ids.size()) / static_cast<double>(cell_size);
  const double levels = std::ceil(std::log(cells) / std::log(kMostChildren));
  const Index count = std::max<Index>(2, std::lround(std::pow(cells, 1 / levels)));
  RowIds sample = random.sample(static_cast<Index>(ids.size()), count * kPointsPerChild);
  for (RowId& id : sample) id = ids[id];
  random.shuffle(sample);
  const MatrixF trained = points(sample, Eigen::indexing::all);
  const RowIds everyone = all_rows(trained.rows());
  const RowIds children = all_rows(count);
  MatrixF centroids = trained.topRows(count);
  const Eigen::RowVectorXf origin = trained.row(0);
  for (int round = 0; round < kSplitRounds; ++round) {
    const RowIds labels = LocalCentroids(origin, centroids, children).nearest(trained, everyone);
    const Runs parts(labels, trained.rows());
    for (Index part = 0; part < parts.size(); ++part) {
      centroids.row(labels[parts[part][0]]) = mean_of(trained, parts[part]);
    }
  }
  return {origin, centroids, children};
}

}  // namespace

LocalCentroids::LocalCentroids(const Eigen::RowVectorXf& origin, const MatrixF& centroids,
                               IdRange chosen)
    : origin_(origin), offsets_(chosen.size(), centroids.cols()), half_norms_(chosen.size()) {
  for (Index at = 0; at < chosen.size(); ++at) {
    offsets_.row(at) = origin - centroids.row(chosen[at]);
    half_norms_[at] = 0.5f * offsets_.row(at).squaredNorm();
  }
}

MatrixF LocalCentroids::excess(const MatrixF& rows, IdRange ids) const {
  MatrixF local(ids.size(), rows.cols());
  for (Index at = 0; at < ids.size(); ++at) {
    if (at + 4 < ids.size()) __builtin_prefetch(&rows(ids[at + 4], 0));
    local.row(at) = rows.row(ids[at]) - origin_;
  }
  MatrixF found(ids.size(), offsets_.rows());
  if (ids.size() > 1) {
    multiply(local, offsets_.transpose(), found);
  } else {  // The same sums, without a copy of all the centroids into panels.
    multiply(offsets_, local.transpose(), Eigen::Map<MatrixF>(found.data(), found.size(), 1));
  }
  found.rowwise() += half_norms_;
  return found;
}

RowIds LocalCentroids::nearest(const MatrixF& rows, IdRange ids) const {
  const MatrixF found = excess(rows, ids);
  RowIds best(ids.size());
  for (Index at = 0; at < ids.size(); ++at) {
    const float* values = found.row(at).data();
    best[at] = static_cast<RowId>(
        std::find(values, values + found.cols() - 1, found.row(at).minCoeff()) - values);
  }
  return best;
}

Runs::Runs(const RowIds& labels, Index longest) : order(labels.size()) {
  const auto [lowest, highest] = std::minmax_element(labels.begin(), labels.end());
  const RowId first = labels.empty() ? 0 : *lowest;
  std::vector<Index> ends(labels.empty() ? 1 : *highest - first + 2);
  for (const RowId label : labels) ++ends[label - first + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (std::size_t label = 1; label < ends.size(); ++label) {
    const Index size = ends[label] - ends[label - 1];
    const Index pieces = (size + longest - 1) / longest;
    for (Index piece = 0; piece < pieces; ++piece) {
      starts.push_back(ends[label - 1] + size * piece / pieces);
    }
  }
  starts.push_back(ends.back());
  for (RowId row = 0; row < ends.back(); ++row) order[ends[labels[row] - first]++] = row;
}

CellPartition::CellPartition(const MatrixF& points, Index cell_size, std::uint64_t seed,
                             RowIds& homes, const Context& context) {
  const std::vector<RowIds> members = grow(points, cell_size, seed, context);
  RowIds leaves(points.rows());
  for (std::size_t cell = 0; cell < members.size(); ++cell) {
    for (const RowId id : members[cell]) leaves[id] = static_cast<RowId>(cell);
  }
  centroids_.resize(static_cast<Index>(members.size()), points.cols());
  centre_cells(points, leaves, context);
  around_leaves_ = all_around(kAroundLeaf, context);
  for (int round = 0; round < kCellRounds; ++round) {
    centre_cells(points, settle(points, leaves, context), context);
  }
  homes = settle(points, leaves, context);
  nearest_ = all_around(kListedCells, context);
}

std::vector<RowIds> CellPartition::grow(const MatrixF& points, Index cell_size, std::uint64_t seed,
                                        const Context& context) {
  std::vector<RowIds> members{all_rows(points.rows())};
  std::vector<RowIds> leaves;
  for (Index first = 0; first < static_cast<Index>(members.size());) {
    const auto last = static_cast<Index>(members.size());
    nodes_.resize(last);
    std::vector<std::vector<RowIds>> parts(last - first);
    const auto divide = [&](Index at, Index) {
      const RowIds& ids = members[first + at];
      const auto count = static_cast<Index>(ids.size());
      if (count < 2 * cell_size) return;
      const LocalCentroids& split = nodes_[first + at].split =
          split_of(points, ids, cell_size, Random(seed, first + at));
      RowIds labels(count);
      context.parallel_for(count, 240, [&](Index begin, Index end) {
        const RowIds some = split.nearest(points, part_of(ids, begin, end));
        std::copy(some.begin(), some.end(), labels.begin() + begin);
      });
      if (std::count(labels.begin(), labels.end(), labels[0]) == count) return;  // Copies.
      parts[at].resize(split.half_norms().size());
      for (Index row = 0; row < count; ++row) parts[at][labels[row]].push_back(ids[row]);
    };
    context.parallel_for(last - first, 1, divide, "dividing the rows");
    for (Index node = first; node < last; ++node) {
      if (!parts[node - first].empty()) {
        nodes_[node].first_child = static_cast<RowId>(members.size());
        for (RowIds& part : parts[node - first]) members.push_back(std::move(part));
      } else if (!members[node].empty()) {
        nodes_[node].cell = static_cast<RowId>(leaves.size());
        leaves.push_back(members[node]);
      } else {  // A branch that no point takes leads to the cell before it.
        nodes_[node].cell = std::max<RowId>(0, static_cast<RowId>(leaves.size()) - 1);
      }
      members[node] = RowIds();
    }
    first = last;
  }
  return leaves;
}

void CellPartition::centre_cells(const MatrixF& points, const RowIds& homes,
                                 const Context& context) {
  const Runs cells(homes, points.rows());
  context.parallel_for(cells.size(), 1, [&](Index at, Index) {
    centroids_.row(homes[cells[at][0]]) = mean_of(points, cells[at]);
  });
}

RowIds CellPartition::settle(const MatrixF& rows, const RowIds& leaves,
                             const Context& context) const {
  RowIds homes(leaves.size());
  const Runs runs(leaves, 512);
  context.parallel_for(runs.size(), 1, [&](Index at, Index) {
    const RowIds& cells = around_leaves_[leaves[runs[at][0]]];
    const RowIds best =
        LocalCentroids(centroids_.row(cells[0]), centroids_, cells).nearest(rows, runs[at]);
    for (Index row = 0; row < runs[at].size(); ++row) homes[runs[at][row]] = cells[best[row]];
  });
  return homes;
}

RowIds CellPartition::homes(const MatrixF& rows, const Context& context) const {
  RowIds at_node(rows.rows(), 0);
  const auto is_inner = [&](RowId node) { return nodes_[node].first_child != 0; };
  while (std::any_of(at_node.begin(), at_node.end(), is_inner)) {
    const Runs runs(at_node, 240);
    context.parallel_for(runs.size(), 1, [&](Index at, Index) {
      const Node& node = nodes_[at_node[runs[at][0]]];
      if (node.first_child == 0) return;
      const RowIds best = node.split.nearest(rows, runs[at]);
      for (Index row = 0; row < runs[at].size(); ++row) {
        at_node[runs[at][row]] = node.first_child + best[row];
      }
    });
  }
  for (RowId& node : at_node) node = nodes_[node].cell;
  return settle(rows, at_node, context);
}

void CellPartition::check(Index width) const {
  Archive::expect(!nodes_.empty() && centroids_.cols() == width);
  check_lists(around_leaves_);
  check_lists(nearest_);
  const auto n_nodes = static_cast<Index>(nodes_.size());
  for (Index at = 0; at < n_nodes; ++at) {
    const Node& node = nodes_[at];
    Archive::expect(node.cell >= 0 && node.cell < size());
    if (node.first_child == 0) continue;
    node.split.check(width);
    Archive::expect(node.first_child > at &&
                    node.first_child + node.split.half_norms().size() <= n_nodes);
  }
}

void CellPartition::check_lists(const std::vector<RowIds>& lists) const {
  Archive::expect(static_cast<Index>(lists.size()) == size());
  for (const RowIds& list : lists) Archive::expect(!list.empty() && are_below(list, size()));
}

RowIds CellPartition::around(RowId cell, Index count) const {
  count = std::min(count, size());
  const RowIds& listed = nearest_[cell];
  if (count <= count_of(listed)) return {listed.begin(), listed.begin() + count};
  Eigen::VectorXf squares = (centroids_.rowwise() - centroids_.row(cell)).rowwise().squaredNorm();
  squares[cell] = -1;
  RowIds cells = all_rows(size());
  const auto is_nearer = [&](RowId a, RowId b) {
    return std::pair(squares[a], a) < std::pair(squares[b], b);
  };
  std::nth_element(cells.begin(), cells.begin() + count - 1, cells.end(), is_nearer);
  cells.resize(count);
  std::sort(cells.begin(), cells.end(), is_nearer);
  return cells;
}

std::vector<RowIds> CellPartition::all_around(Index count, const Context& context) const {
  count = std::min(count, size());
  const RowIds cells = all_rows(size());
  const auto distances = make_distances(centroids_, {}, cells, context);
  const DistanceSource::Block every_cell = distances->block(cells);
  std::vector<RowIds> lists(cells.size());
  context.parallel_for(static_cast<Index>(cells.size()), 48, [&](Index begin, Index end) {
    Matrix tile = distances->between(distances->block(part_of(cells, begin, end)), every_cell);
    std::vector<std::pair<double, RowId>> near;
    for (Index at = begin; at < end; ++at) {
      auto row = tile.row(at - begin);
      row[cells[at]] = -1;
      // A running bound keeps most cells out of the selection.
      double bound = HUGE_VAL;
      near.clear();
      for (RowId cell = 0; cell < size(); ++cell) {
        if (row[cell] >= bound) continue;
        near.emplace_back(row[cell], cell);
        if (static_cast<Index>(near.size()) < 2 * count) continue;
        std::nth_element(near.begin(), near.begin() + count - 1, near.end());
        near.resize(count);
        bound = near.back().first;
      }
      std::sort(near.begin(), near.end());
      for (Index rank = 0; rank < count; ++rank) lists[at].push_back(near[rank].second);
    }
  });
  return lists;
}

}  // namespace lowdim
