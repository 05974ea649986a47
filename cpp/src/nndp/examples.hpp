#pragma once

#include <variant>

#include "base/random.hpp"
#include "distance/source.hpp"
#include "optimize/loss.hpp"

namespace lowdim::nndp {

/// The distances between the inputs, with the squared lengths that the axes left out, if any,
/// taken to lie in directions of their own.
struct InputDistances {
  VectorF remainders;
};

/// The distances between these rows.
struct RowDistances {
  MatrixF rows;
};

/// The distances between `items` of a source, times `factor`.
struct ItemDistances {
  const DistanceSource* source = nullptr;
  RowIds items;
  double factor = 1;
};

/// What a regression should give.
struct Outputs {
  MatrixF values;
};

/// Rows as the training sees them, one row an example.
struct Examples {
  MatrixF inputs;
  /// Of mean 1 in the data as a whole; empty if they are equal.
  VectorF weights;
  std::variant<InputDistances, RowDistances, ItemDistances, Outputs> targets;

  Index size() const { return inputs.rows(); }

  /// Becomes a copy of the listed examples of `all`, in the memory that it has.
  void gather(const Examples& all, const RowId* ids, Index count);

  /// At most `count` examples, drawn at random.
  Examples sample(Index count, Random random) const;
};

/// The examples at hand and, if they are only part of the data, a way to draw others.
struct ExamplePool {
  const Examples& examples;
  std::function<Examples(Random)> draw = {};
};

}  // namespace lowdim::nndp
