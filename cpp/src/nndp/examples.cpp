#include "nndp/examples.hpp"

#include <algorithm>
#include <map>

#include "base/row_ids.hpp"

namespace lowdim::nndp {
namespace {

constexpr Index kMostSortedRows = 2048;

template <class Part>
void gather_part(const Part& all, const RowId* ids, Index count, Part& part) {
  if (all.size() == 0) return;
  part.resize(count, all.cols());
  // Random rows of a large pool come from memory, so the next few are asked for in advance.
  constexpr Index ahead = 8;
  for (Index at = 0; at < count; ++at) {
    for (Index col = 0; at + ahead < count && col < std::min<Index>(all.cols(), 128); col += 16) {
      __builtin_prefetch(&all(ids[at + ahead], col));
    }
    part.row(at) = all.row(ids[at]);
  }
}

Selection normalized(RowIds ids, const Vector& weights) {
  if ((weights.array() == weights[0]).all()) return {std::move(ids), {}, weights.sum()};
  const Vector shares = weights / weights.maxCoeff();
  return {std::move(ids), shares / shares.mean(), weights.sum()};
}

bool equal_rows(const Rows& rows, RowId a, RowId b) {
  std::vector<Rows::Entry> first;
  std::vector<Rows::Entry> second;
  rows.read_nonzeros(a, first);
  rows.read_nonzeros(b, second);
  return std::equal(first.begin(), first.end(), second.begin(), second.end(),
                    [](auto x, auto y) { return x.column == y.column && x.value == y.value; });
}

}  // namespace

void Examples::gather(const Examples& all, const RowId* ids, Index count) {
  gather_part(all.inputs, ids, count, inputs);
  gather_part(all.outputs, ids, count, outputs);
  gather_part(all.points, ids, count, points);
  gather_part(all.weights, ids, count, weights);
  gather_part(all.remainders, ids, count, remainders);
  table = all.table;
  table_factor = all.table_factor;
  items.resize(table ? count : 0);
  for (std::size_t at = 0; at < items.size(); ++at) items[at] = all.items[ids[at]];
}

Examples Examples::sample(Index count, Random random) const {
  const RowIds ids = random.sample(size(), count);
  Examples part;
  part.gather(*this, ids.data(), static_cast<Index>(ids.size()));
  return part;
}

Selection Selection::sample(Index count, Random random) const {
  return count >= size() ? *this : subset(random.sample(size(), count));
}

Selection Selection::subset(const RowIds& positions) const {
  Selection part{{}, {}, population};
  for (const RowId at : positions) part.ids.push_back(ids[at]);
  gather_part(weights, positions.data(), part.size(), part.weights);
  return part;
}

Selection weighted_rows(Index n_rows, const Vector& sample_weight) {
  require(n_rows >= 2, "NNDP needs at least 2 rows, got ", n_rows, ".");
  if (sample_weight.size() == 0) return {all_rows(n_rows), {}, static_cast<double>(n_rows)};
  require(sample_weight.size() == n_rows, "sample_weight has ", sample_weight.size(),
          " entries for ", n_rows, " rows.");
  require((sample_weight.array() >= 0).all() && std::isfinite(sample_weight.sum()),
          "sample_weight must not be negative, and must have a finite sum.");
  RowIds ids;
  for (RowId row = 0; row < n_rows; ++row) {
    if (sample_weight[row] > 0) ids.push_back(row);
  }
  require(ids.size() >= 2, "sample_weight is zero for all but ", ids.size(),
          " sample(s); at least 2 need a positive weight.");
  Vector weights;
  gather_part(sample_weight, ids.data(), static_cast<Index>(ids.size()), weights);
  return normalized(std::move(ids), weights);
}

Selection distinct_rows(const Rows& rows, const Vector& sample_weight, const Context& context) {
  Selection given = weighted_rows(rows.rows(), sample_weight);
  std::multimap<double, std::pair<RowId, double>> distinct;  // From a key to a row and its weight.
  for (Index first = 0; first < given.size(); first += kMostSortedRows + 1) {
    const auto begin = given.ids.begin() + first;
    const RowIds block(begin, begin + std::min(kMostSortedRows + 1, given.size() - first));
    const Vector keys = row_keys(rows, block, context);
    for (Index at = 0; at < keys.size(); ++at) {
      context.poll();
      auto [match, end] = distinct.equal_range(keys[at]);
      while (match != end && !equal_rows(rows, block[at], match->second.first)) ++match;
      if (match == end) match = distinct.emplace(keys[at], std::pair(block[at], 0.0));
      match->second.second += sample_weight.size() > 0 ? sample_weight[block[at]] : 1;
    }
    if (static_cast<Index>(distinct.size()) > kMostSortedRows) return given;
  }
  RowIds ids;
  Vector weights(distinct.size());
  for (const auto& [key, row] : distinct) {
    weights[static_cast<Index>(ids.size())] = row.second;
    ids.push_back(row.first);
  }
  return normalized(std::move(ids), weights);
}

Vector row_keys(const Rows& rows, const RowIds& ids, const Context& context) {
  // Entries that sum to less than 1 cannot make a key overflow.
  const Matrix direction = (Random(0).matrix(1, rows.cols()).array() + 1) / (2.0 * rows.cols());
  Vector keys = Vector::Zero(static_cast<Index>(ids.size()));
  context.parallel_for(keys.size(), 128, [&](Index begin, Index end) {
    std::vector<Rows::Entry> entries;
    for (Index at = begin; at < end; ++at) {
      rows.read_nonzeros(ids[at], entries);
      for (const Rows::Entry& entry : entries) keys[at] += entry.value * direction(entry.column);
    }
  });
  return keys;
}

}  // namespace lowdim::nndp
