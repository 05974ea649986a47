#pragma once

#include "spectral/charts.hpp"

// A map can keep nearly all the neighbours in its graph and still be wrong. Each of these checks
// reads a bounded sample or one pass over the map.

namespace lowdim::lle {

inline constexpr const char* kTwistWarning =
    "The sheet is a ribbon only a few rows wide, so the map may bend or twist where it does not, "
    "and its second axis is unreliable. Sample it more densely, or use n_components=1.";

/// Whether a map that was made from path lengths is such a ribbon.
bool may_twist(const spectral::Chart& chart);

inline constexpr const char* kRivalWarning =
    "Two different maps keep the neighbours equally well, so the rows do not settle the sheet's "
    "overall shape, and the map may bend or twist where it does not. Sample it more evenly, or "
    "compare whiten=True with whiten=False.";

/// Whether no affine function takes the map of `one` close to `other`'s map of the same sheet.
bool disagree(const spectral::Chart& one, const spectral::Chart& other, const Context& context);

inline constexpr const char* kLayersWarning =
    "The rows lie in distinct layers, which the map puts on top of each other: the sheet is folded "
    "or wound more tightly than it is sampled. Sample it more densely, or raise n_components.";

/// Whether what the `places` of the `mapped` rows leave out is layers, and not noise or curvature.
bool merges_layers(const Rows& rows, const RowIds& mapped, const Geometry& geometry,
                   const Matrix& places, const Context& context);

}  // namespace lowdim::lle
