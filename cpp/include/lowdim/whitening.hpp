#pragma once

#include "lowdim/types.hpp"

namespace lowdim {

enum class Whiten {
  automatic,  ///< If that shows the data to be a thin sheet.
  always,     ///< Affine-invariant, but noise directions grow as large as the signal.
  never,
};

/// The map x -> (x - centre) axes. Without axes it leaves rows as they are.
struct Whitening {
  RowVector centre;
  Matrix axes;

  bool is_identity() const { return axes.size() == 0; }
};

}  // namespace lowdim
