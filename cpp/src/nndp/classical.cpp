#include "nndp/classical.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/row_ids.hpp"
#include "linalg/classical_scaling.hpp"
#include "linalg/product.hpp"

namespace lowdim::nndp {
namespace {

/// Dijkstra's algorithm on the known entries.
RowVector path_lengths(const Examples& examples, Index source, const Context& context) {
  const RowIds& items = examples.items;
  RowVector lengths = RowVector::Constant(examples.size(), std::numeric_limits<double>::infinity());
  lengths[source] = 0;
  RowIds open = all_rows(examples.size());
  for (Index nearest = source; !open.empty();) {
    context.poll();
    const RowId from = open[nearest];
    require(std::isfinite(lengths[from]), "No chain of known distances joins items ", items[source],
            " and ", items[from], "; map each group alone, or give a distance between them.");
    open.erase(open.begin() + nearest);
    nearest = 0;
    for (Index at = 0; at < static_cast<Index>(open.size()); ++at) {
      const RowId to = open[at];
      const double length =
          lengths[from] + (*examples.table)(items[from], items[to]) * examples.table_factor;
      if (length < lengths[to]) lengths[to] = length;
      if (lengths[to] < lengths[open[nearest]]) nearest = at;
    }
  }
  return lengths;
}

}  // namespace

MatrixF classical_scaling(const Examples& examples, Index n_components, bool has_unknown,
                          const Context& context) {
  const Index count = examples.size();
  const Index enough = std::max<Index>(has_unknown && count > 1000 ? 48 : 256, n_components + 1);
  const RowIds landmarks = Random(0).sample(count, enough);
  const auto n_landmarks = static_cast<Index>(landmarks.size());
  Matrix squares(n_landmarks, count);
  const auto read_row = [&](Index at, Index) {
    if (has_unknown) squares.row(at) = path_lengths(examples, landmarks[at], context);
    for (Index to = 0; to < count; ++to) {
      const double known = (*examples.table)(examples.items[landmarks[at]], examples.items[to]);
      if (!std::isnan(known)) squares(at, to) = known * examples.table_factor;
    }
    squares(at, landmarks[at]) = 0;
    squares.row(at) = squares.row(at).cwiseAbs2();
  };
  context.parallel_for(n_landmarks, 1, read_row, "classical scaling");

  Matrix among(n_landmarks, n_landmarks);
  for (Index at = 0; at < n_landmarks; ++at) among.col(at) = squares.col(landmarks[at]);
  const Triangulation map = lowdim::classical_scaling(std::move(among), n_components, context);
  squares.colwise() -= map.mean;
  return product(squares.transpose(), map.axes, context).cast<float>();
}

}  // namespace lowdim::nndp
