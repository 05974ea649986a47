#include "layout/lay_apart.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace lowdim {
namespace {

template <class Scalar>
Scalar extent_along(const RowMajor<Scalar>& part, Index axis) {
  return axis < part.cols() ? part.col(axis).maxCoeff() - part.col(axis).minCoeff() : 0;
}

/// A line of parts ends at so many of them, or before it gets longer than `length`.
template <class Scalar>
struct Lines {
  Scalar gap = 0;
  Scalar count = std::numeric_limits<Scalar>::infinity();
  Scalar length = std::numeric_limits<Scalar>::infinity();
};

template <class Scalar>
Lines<Scalar> lines_for(const std::vector<RowMajor<Scalar>>& parts, Packing packing) {
  const auto count = static_cast<Scalar>(parts.size());
  Lines<Scalar> lines;
  if (packing == Packing::grid) {
    lines.gap = extent_along(parts[0], 0) / (2 * std::sqrt(count));
    lines.count = std::ceil(std::sqrt(count));
    return lines;
  }
  for (const auto& part : parts) lines.gap += extent_along(part, 0) / 4 / count;
  Scalar area = 0;
  for (const auto& part : parts) {
    area += (extent_along(part, 0) + lines.gap) * (extent_along(part, 1) + lines.gap);
  }
  lines.length = std::sqrt(area);
  return lines;
}

}  // namespace

template <class Scalar>
void lay_apart(std::vector<RowMajor<Scalar>>& parts, Packing packing) {
  if (packing == Packing::square) {
    for (auto& part : parts) part.rowwise() -= part.colwise().minCoeff().eval();
  }
  const Lines<Scalar> lines = lines_for(parts, packing);
  const bool has_height = parts[0].cols() > 1;
  const Scalar start = parts[0].col(0).minCoeff();
  Scalar left = start;
  Scalar bottom = has_height ? parts[0].col(1).minCoeff() : 0;
  Scalar top = bottom;
  Scalar in_line = 0;
  for (auto& part : parts) {
    const bool is_full = in_line >= lines.count || left + extent_along(part, 0) > lines.length;
    if (has_height && left > start && is_full) {
      left = start;
      bottom = top + lines.gap;
      in_line = 0;
    }
    ++in_line;
    part.col(0).array() += left - part.col(0).minCoeff();
    left = part.col(0).maxCoeff() + lines.gap;
    if (!has_height) continue;
    part.col(1).array() += bottom - part.col(1).minCoeff();
    top = std::max(top, part.col(1).maxCoeff());
  }
}

template void lay_apart(std::vector<Matrix>&, Packing);
template void lay_apart(std::vector<MatrixF>&, Packing);

}  // namespace lowdim
