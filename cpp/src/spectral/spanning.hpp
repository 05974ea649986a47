#pragma once

#include "spectral/finder.hpp"

// Lists of neighbours that are collinear or, in general, span fewer dimensions than the map.

namespace lowdim::spectral {

struct Spanning {
  Index reach = 0;       ///< The most rows that were looked through for one list.
  Index unresolved = 0;  ///< How many lists are still too flat.
};

/// Adds to each such list of the points' own graph the nearest rows that stand clear of its span.
Spanning span_graph(const Finder& finder, Adjacency& graph, Index dimension,
                    const Context& context);

/// The same for new rows, looking no further than the fit did.
void span_queries(const Finder& finder, const Queries& queries, Adjacency& graph, Index dimension,
                  Index reach, const Context& context);

}  // namespace lowdim::spectral
