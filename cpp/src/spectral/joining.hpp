#pragma once

#include "spectral/chart.hpp"

// From solved charts to one map of all the rows.

namespace lowdim::spectral {

/// Lays the charts apart, and lists their anchors as an atlas takes them.
void join_charts(std::vector<Chart>& charts, bool scale_by_mass, Embedding& result);

/// Anchors and their copies take their solved places, and the atlas places the other rows.
/// `firsts` gives each row's first copy, or is empty if only a sample was looked at.
void place_rows(const Rows& rows, const RowIds& firsts, Embedding& result, const Context& context);

}  // namespace lowdim::spectral
