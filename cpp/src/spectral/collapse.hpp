#pragma once

#include <string>

#include "lowdim/context.hpp"

namespace lowdim::spectral {

/// A warning if the map of data of this estimated `dimension` is a spike or a line; else nothing.
std::string collapse_warning(const Matrix& places, double dimension, const Context& context);

}  // namespace lowdim::spectral
