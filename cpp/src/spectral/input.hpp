#pragma once

#include "spectral/request.hpp"

namespace lowdim::spectral {

/// The rows of a fit, checked, without copies, and measured.
struct Input {
  Rows rows;
  Request request;    ///< With `n_components` and `n_neighbors` settled.
  RowIds distinct{};  ///< The rows to work on: all distinct ones, or a sample of them.
  /// Each row's first copy, unless only a sample was looked at.
  std::optional<RowIds> firsts{};
  Geometry geometry{};  ///< Of all the rows together.
};

/// The lists of a given graph among the distinct rows, if there is one and it has them.
std::optional<Adjacency> known_lists(const Input& input, const Context& context);

/// Refuses what cannot give a map.
Input examine(const Rows& rows, Request request, const Context& context);

/// Whether the rows lie near a sheet of at most the dimension that is requested.
bool is_sheet(const Rows& rows, const Request& request, const Context& context);

}  // namespace lowdim::spectral
