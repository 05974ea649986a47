#pragma once

#include "graph/components.hpp"
#include "knn_graph/points.hpp"

namespace lowdim {

/// Up to `count` clusters, after a few rounds of Lloyd's algorithm from random points.
Labels kmeans(const Points& points, Index count, std::uint64_t seed, const Context& context);

/// The mean of the rows with each label.
Matrix centroids_of(const Rows& rows, const Labels& labels, const Context& context);

}  // namespace lowdim
