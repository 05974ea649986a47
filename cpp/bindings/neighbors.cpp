#include "lowdim/neighbors.hpp"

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
  reader.finish();
  const py::gil_scoped_release released;
  return {points, options, context};
}

}  // namespace

void bind_neighbors(py::module_& module) {
  py::class_<NeighborIndex>(module, "NeighborIndex")
      .def(py::init(&make_index), py::keep_alive<1, 2>())
      .def_property_readonly("is_exact", &NeighborIndex::is_exact)
      .def_property_readonly("recall", &NeighborIndex::recall)
      .def_property_readonly("method_name", &NeighborIndex::method_name)
      .def(
          "search",
          [](const NeighborIndex& index, const Rows* queries, Index count, const Context& context) {
            Neighbors found = queries ? index.search(*queries, count, context)
                                      : index.search_self(count, context);
            return std::make_pair(std::move(found.distances), std::move(found.indices));
          },
          WithoutGil());
  module.def("intrinsic_dimension", &intrinsic_dimension, py::arg("points"), py::arg("n_neighbors"),
             py::arg("context"), WithoutGil());
}

}  // namespace lowdim::bindings
