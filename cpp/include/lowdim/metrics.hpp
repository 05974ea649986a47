#pragma once

#include "lowdim/context.hpp"
#include "lowdim/distance.hpp"

// How well a map keeps the distances and the neighbours of its input. All take memory linear in
// the number of rows.

namespace lowdim {

struct MetricOptions {
  /// Whether distance errors are those of the map at its best overall scale.
  bool rescale = true;
  /// If positive, an estimate from this many random rows. Time falls in proportion, and for
  /// `distance_error` with the square.
  Index sample_size = 0;
  std::uint64_t seed = 0;
  /// The distance in the input. With "precomputed" that is a square table, with NaN if unknown.
  Metric metric = {};
};

/// Refuses, by name, a table that is not square, negative values, a diagonal that is not zero and
/// asymmetry, each beyond rounding.
void check_distance_table(const Rows& table, const Context& context);

/// sqrt(sum (D - d)^2 / sum D^2) over all pairs, at distance D in the input and d in the map:
/// eq. 10 of Garrido, Gómez and Roca (1999), after the scaling of their eq. 9.
double distance_error(const Rows& input, const Rows& map, const MetricOptions& options,
                      const Context& context);

/// The same ratio for each row, over the pairs that it is part of.
Vector row_errors(const Rows& input, const Rows& map, const MetricOptions& options,
                  const Context& context);

/// 1 if each row's neighbours in the map are its neighbours in the input, and about 0.5 for a
/// random map (Venna and Kaski). Of rows at equal distance, the first counts as nearer.
double trustworthiness(const Rows& input, const Rows& map, Index n_neighbors,
                       const MetricOptions& options, const Context& context);

/// The converse: whether each row's neighbours in the input stay near it in the map.
double continuity(const Rows& input, const Rows& map, Index n_neighbors,
                  const MetricOptions& options, const Context& context);

}  // namespace lowdim
