#include "lowdim/neighbor_map.hpp"

#include "options.hpp"

namespace lowdim::bindings {
namespace {

NeighborMapFit fit_map(const Rows* rows, const py::dict& chosen, const Context& context) {
  NeighborMapOptions options;
  OptionReader given(chosen);
  given.read("n_components", options.n_components);
  given.read("n_neighbors", options.n_neighbors);
  given.read("metric", options.metric);
  given.read("separation", options.separation);
  given.read("distance_weight", options.distance_weight);
  given.read("label_weight", options.label_weight);
  given.read("labels", options.labels);
  given.read("init", options.init);
  given.read("neighbors", options.neighbors);
  given.read("max_iter", options.max_iter);
  given.read("seed", options.seed);
  given.finish();
  const py::gil_scoped_release released;
  return fit_neighbor_map(rows ? *rows : Rows(), options, context);
}

py::dict map_parts(const NeighborMap& map) {
  const NeighborMapParts& parts = map.parts();
  py::dict out;
  out["places"] = parts.places;
  out["distinct"] = py::array(py::ssize_t(parts.distinct.size()), parts.distinct.data());
  out["spacings"] = parts.spacings;
  out["n_neighbors"] = parts.n_neighbors;
  out["novelty_unit"] = parts.novelty_unit;
  return out;
}

py::dict map_results(const NeighborMapFit& fit) {
  py::dict out;
  out["divergence"] = fit.divergence;
  out["neighbor_recall"] = fit.neighbor_recall;
  out["row_recall"] = fit.row_recall;
  out["n_iter"] = fit.n_iter;
  out["plan"] = plan_dict(fit.plan);
  return out;
}

NeighborMap open_map(const Rows* rows, const Rows* added, const std::string& metric,
                     Index n_neighbors, std::uint64_t seed, Matrix places,
                     const Eigen::VectorX<RowId>& distinct, Vector spacings, double novelty_unit) {
  return {rows ? *rows : Rows(),
          {Metric(metric), n_neighbors, seed, std::move(places),
           RowIds(distinct.begin(), distinct.end()), std::move(spacings), novelty_unit},
          added ? *added : Rows()};
}

std::pair<NeighborMap, Vector> grow_map(const NeighborMap& map, const Rows& added,
                                        const std::optional<RowIds>& groups,
                                        const Context& context) {
  NeighborMapGrowth growth = map.grown(added, context, groups);
  return {std::move(growth.map), std::move(growth.row_recall)};
}

Matrix places_of(const NeighborMap& map, const Lists& near, const Context& context) {
  return map.transform(Neighbors{near.first, near.second}, context);
}

Vector novelty_of(const NeighborMap& map, const Lists& near, const Context& context) {
  return map.novelty(Neighbors{near.first, near.second}, context);
}

}  // namespace

// Python keeps the rows that a map views in its attribute `viewed`, which a grown map takes over.
void bind_neighbor_map(py::module_& module) {
  py::class_<NeighborMap>(module, "NeighborMap", py::dynamic_attr())
      .def(py::init(&open_map))
      .def("parts", &map_parts)
      .def("stored_index", [](const NeighborMap& map) { return py::bytes(map.stored_index()); })
      .def("with_index", &NeighborMap::with_index, WithoutGil())
      .def("grown", &grow_map, WithoutGil())
      .def("nearest", &nearest_of<NeighborMap>, WithoutGil())
      .def("places", &places_of, WithoutGil())
      .def("novelty", &novelty_of, WithoutGil())
      .def("score", &NeighborMap::score, WithoutGil())
      .def("inverse_transform", &NeighborMap::inverse_transform, WithoutGil());
  py::class_<NeighborMapFit>(module, "NeighborMapFit")
      .def(py::init(&fit_map))
      .def_property_readonly("map", [](const NeighborMapFit& fit) { return fit.map; })
      .def("results", &map_results);
}

}  // namespace lowdim::bindings
