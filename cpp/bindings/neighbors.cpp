#include "lowdim/neighbors.hpp"

#include "lowdim/neighbor_graph.hpp"
#include "options.hpp"

namespace lowdim::bindings {

namespace {

const Names<Exactness> kExactnessNames{
    {"auto", Exactness::automatic}, {"always", Exactness::always}, {"never", Exactness::never}};

NeighborIndex make_index(const Rows& points, const py::dict& given, const Context& context) {
  IndexOptions options;
  OptionReader reader(given);
  reader.read("metric", options.metric);
  reader.read("exact", options.exact, kExactnessNames);
  reader.read("n_neighbors", options.n_neighbors);
  reader.read("seed", options.seed);
  reader.read("stored", options.stored);
  reader.finish();
  const py::gil_scoped_release released;
  return {points, options, context};
}

NeighborGraph search_graph(const Rows& rows, const py::dict& given, const Context& context) {
  NeighborGraphOptions options;
  OptionReader reader(given);
  reader.read("metric", options.metric);
  reader.read("exact", options.exact, kExactnessNames);
  reader.read("n_neighbors", options.n_neighbors);
  reader.read("seed", options.seed);
  reader.finish();
  const py::gil_scoped_release released;
  return {rows, options, context};
}

NeighborGraph given_graph(const Eigen::Matrix<Index, Eigen::Dynamic, 1>& offsets,
                          const Eigen::VectorXi& targets, const Vector& values,
                          const Context& context) {
  return {{offsets.begin(), offsets.end()},
          {targets.begin(), targets.end()},
          {values.begin(), values.end()},
          context};
}

std::pair<Matrix, RowMajor<RowId>> as_pair(Neighbors found) {
  return {std::move(found.distances), std::move(found.indices)};
}

}  // namespace

void bind_neighbors(py::module_& module) {
  py::class_<NeighborIndex>(module, "NeighborIndex")
      .def(py::init(&make_index), py::keep_alive<1, 2>())
      .def("stored_index", [](const NeighborIndex& index) { return py::bytes(index.stored()); })
      .def_property_readonly("is_exact", &NeighborIndex::is_exact)
      .def_property_readonly("recall", &NeighborIndex::recall)
      .def_property_readonly("method_name", &NeighborIndex::method_name)
      .def(
          "search",
          [](const NeighborIndex& index, const Rows* queries, Index count, const Context& context) {
            return as_pair(queries ? index.search(*queries, count, context)
                                   : index.search_self(count, context));
          },
          WithoutGil());
  py::class_<NeighborGraph>(module, "NeighborGraph")
      .def(py::init(&search_graph), py::keep_alive<1, 2>())
      .def_property_readonly("n_rows", &NeighborGraph::n_rows)
      .def_property_readonly("n_neighbors", &NeighborGraph::n_neighbors)
      .def_property_readonly("recall", &NeighborGraph::recall)
      .def(
          "lists", [](const NeighborGraph& graph) { return as_pair(graph.lists()); }, WithoutGil());
  module.def("given_graph", &given_graph, WithoutGil());
  module.def("intrinsic_dimension", &intrinsic_dimension, py::arg("points"), py::arg("n_neighbors"),
             py::arg("context"), WithoutGil());
}

}  // namespace lowdim::bindings
