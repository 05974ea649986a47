#pragma once

#include "base/adjacency.hpp"
#include "graph/labels.hpp"

namespace lowdim {

/// The parts between which no edge runs either way, numbered by their first rows.
Labels connected_components(const Adjacency& graph, const Context& context);

/// The sets of rows that all reach each other and that no edge leaves. Other rows have no label.
Labels closed_classes(const Adjacency& graph, const Context& context = Context());

/// Adds reversed edges until each connected component has one closed class.
void open_closed_classes(Adjacency& graph, const Context& context = Context());

}  // namespace lowdim
