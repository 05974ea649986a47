#include "lowdim/neighbors.hpp"

#include "bindings.hpp"

namespace lowdim::bindings {

void bind_neighbors(py::module_& module) {
  module.def(
      "nearest_neighbors",
      [](const Rows& points, const Rows* queries, Index n_neighbors, const Context& context) {
        const NeighborIndex index(points, context);
        Neighbors found = queries ? index.search(*queries, n_neighbors, context)
                                  : index.search_self(n_neighbors, context);
        return std::make_pair(std::move(found.distances), std::move(found.indices));
      },
      py::arg("points"), py::arg("queries"), py::arg("n_neighbors"), py::arg("context"),
      WithoutGil());
  module.def("intrinsic_dimension", &intrinsic_dimension, py::arg("points"), py::arg("n_neighbors"),
             py::arg("context"), WithoutGil());
}

}  // namespace lowdim::bindings
