#pragma once

#include "eigs/bottom.hpp"

// The slowest modes of a long strip all run along it, and each is a function of the first.

namespace lowdim::spectral {

/// `count` axes, each from the lowest mode that the axes before it do not predict. The modes of
/// `bottom` must be orthonormal under some weights, and it is asked for up to `most`.
///
/// The modes that run across a long strip cost nearly the same, so chance confines each to one
/// stretch of it. An axis that was reached by skipping is therefore the mix of modes whose
/// amplitude is even along the earlier axes, and its value is the same mix of theirs.
Spectrum without_harmonics(const Bottom& bottom, Index count, Index most, const Context& context);

}  // namespace lowdim::spectral
