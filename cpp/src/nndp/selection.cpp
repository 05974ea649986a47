#include "nndp/selection.hpp"

#include <algorithm>

#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "neighbors/copies.hpp"

namespace lowdim::nndp {
namespace {

WeightedRows normalized(RowIds ids, const Vector& weights) {
  if ((weights.array() == weights[0]).all()) return {std::move(ids), {}, weights.sum()};
  const Vector shares = weights / weights.maxCoeff();
  return {std::move(ids), shares / shares.mean(), weights.sum()};
}

}  // namespace

WeightedRows weighted_rows(Index n_rows, const Vector& sample_weight) {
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
  const Vector weights = sample_weight(ids);
  return normalized(std::move(ids), weights);
}

WeightedRows canonical_rows(const Rows& rows, const Vector& sample_weight, Index most,
                            const Context& context) {
  WeightedRows given = weighted_rows(rows.rows(), sample_weight);
  const Rows weighted = rows.subset(given.ids);
  // Ever longer heads of the rows: most data shows in the first that it has too many.
  RowIds firsts;
  RowIds distinct;
  for (Index head = most + 1; firsts.size() < given.ids.size(); head *= 4) {
    firsts = first_copies(weighted.slice(0, std::min(head, given.size())), context);
    distinct = own_firsts(firsts);
    if (static_cast<Index>(distinct.size()) > most) return given;
  }
  Vector totals = Vector::Zero(given.size());
  for (Index at = 0; at < given.size(); ++at) {
    totals[firsts[at]] += sample_weight.size() > 0 ? sample_weight[given.ids[at]] : 1;
  }
  Vector keys(given.size());
  keys(distinct) = row_keys(weighted, distinct, context);
  std::stable_sort(distinct.begin(), distinct.end(),
                   [&](RowId a, RowId b) { return keys[a] < keys[b]; });
  return normalized(given.subset(distinct).ids, totals(distinct));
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
