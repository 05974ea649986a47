#include "nndp/paths.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/row_ids.hpp"
#include "distance/table.hpp"
#include "layout/lay_apart.hpp"
#include "mds/classical.hpp"
#include "nndp/plan.hpp"
#include "nndp/selection.hpp"

namespace lowdim {
namespace nndp {
namespace {

/// The sources whose distances to the whole graph are held at once.
constexpr Index kSourcesAtOnce = 256;

/// The items of each part of the graph.
std::vector<RowIds> parts_of(const MatrixF& table) {
  std::vector<RowIds> parts;
  for (RowId item = 0; item < table.rows(); ++item) {
    auto part = std::find_if(parts.begin(), parts.end(),
                             [&](const RowIds& items) { return table(item, items[0]) >= 0; });
    if (part == parts.end()) part = parts.emplace(part);
    part->push_back(item);
  }
  return parts;
}

}  // namespace

Paths::Paths(const Rows& rows, const WeightedRows& selection, Index n_neighbors,
             const Context& context)
    : nodes_(selection), geodesics_(rows.subset(nodes_.ids), n_neighbors, context) {}

Paths::Among Paths::among(Index count, Random random, const Context& context) const {
  const RowIds positions = random.sample(size(), count);
  count = static_cast<Index>(positions.size());
  Among among{nodes_.subset(positions), MatrixF(count, count), geodesics_.unit()};
  for (Index first = 0; first < count; first += kSourcesAtOnce) {
    const auto begin = positions.begin() + first;
    const MatrixF lengths =
        geodesics_.from({begin, begin + std::min(kSourcesAtOnce, count - first)}, context);
    for (Index source = 0; source < lengths.rows(); ++source) {
      for (Index to = 0; to < count; ++to) {
        const float length = lengths(source, positions[to]);
        among.table(first + source, to) =
            std::isinf(length) ? std::numeric_limits<float>::quiet_NaN() : length;
      }
    }
  }
  return among;
}

Agreement Paths::Among::agreement(const Matrix& map, const RowIds& positions,
                                  const Context& context) const {
  MetricOptions options;
  options.metric = Metric("precomputed");
  Agreement agreement = measure_agreement(table, Rows(map).subset(rows.ids), positions,
                                          rows.subset(positions).weights, options, context);
  agreement.scale *= unit;
  return agreement;
}

MatrixF unrolled(MatrixF& table, Index n_components, Index n_landmarks, const Context& context) {
  const std::vector<RowIds> members = parts_of(table);
  const TableDistances view(table);
  std::vector<MatrixF> parts;
  parts.reserve(members.size());
  for (const RowIds& items : members) {
    parts.push_back(classical_start({&view, &items}, n_components, n_landmarks, context));
  }
  lay_apart(parts, Packing::square);
  MatrixF places(table.rows(), n_components);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (Index at = 0; at < parts[part].rows(); ++at) {
      places.row(members[part][at]) = parts[part].row(at);
    }
  }
  for (Index a = 0; a < table.rows() && parts.size() > 1; ++a) {
    context.poll();
    for (Index b = 0; b < table.cols(); ++b) {
      if (std::isnan(table(a, b))) table(a, b) = (places.row(a) - places.row(b)).norm();
    }
  }
  return places.rowwise() - places.colwise().mean();
}

}  // namespace nndp

double geodesic_error(const Rows& rows, const Matrix& map, Index n_neighbors,
                      const Context& context) {
  checked_sample(rows, map, {}, context);
  const nndp::Paths paths(rows,
                          nndp::weighted_rows(rows.rows(), {}).sample(nndp::kGraphRows, Random(0)),
                          n_neighbors, context);
  const nndp::Paths::Among among = paths.among(nndp::kMeasuredRows, Random(0), context);
  return among.agreement(map, all_rows(among.rows.size()), context).error;
}

}  // namespace lowdim
