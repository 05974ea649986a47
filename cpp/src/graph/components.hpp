#pragma once

#include "base/adjacency.hpp"

namespace lowdim {

struct Labels {
  RowIds of_row;  ///< From 0 to count - 1, or -1 for none.
  Index count = 0;

  /// The rows with each label, rising.
  std::vector<RowIds> members() const;
};

/// The parts between which no edge runs either way, numbered by their first rows.
Labels connected_components(const Adjacency& graph, const Context& context);

/// The sets of rows that all reach each other and that no edge leaves. Other rows have no label.
Labels closed_classes(const Adjacency& graph, const Context& context = Context());

/// Adds reversed edges until each connected component has one closed class.
void open_closed_classes(Adjacency& graph, const Context& context = Context());

}  // namespace lowdim
