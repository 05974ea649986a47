#include "lowdim/clustering.hpp"

#include "options.hpp"

namespace lowdim::bindings {
namespace {

Eigen::VectorXi as_vector(const RowIds& ids) {
  return Eigen::Map<const Eigen::VectorXi>(ids.data(), static_cast<Index>(ids.size()));
}

ClusteringFit fit_clusters(const Rows* rows, const py::dict& chosen, const Context& context) {
  ClusteringOptions options;
  OptionReader given(chosen);
  given.read("n_clusters", options.n_clusters);
  given.read("min_cluster_size", options.min_cluster_size);
  given.read("n_neighbors", options.n_neighbors);
  given.read("metric", options.metric);
  given.read("neighbors", options.neighbors);
  given.read("seed", options.seed);
  given.finish();
  const py::gil_scoped_release released;
  return fit_clustering(rows ? *rows : Rows(), options, context);
}

py::dict cluster_results(const ClusteringFit& fit) {
  const ClusteringParts& parts = fit.clusters.parts();
  py::dict out;
  out["labels"] = as_vector(parts.labels);
  out["distinct"] = as_vector(parts.distinct);
  out["reaches"] = parts.reaches;
  out["masses"] = parts.masses;
  out["n_neighbors"] = parts.n_neighbors;
  out["levels"] = fit.levels;
  out["probabilities"] = fit.probabilities;
  out["stability"] = fit.stability;
  out["plan"] = plan_dict(fit.plan);
  return out;
}

NeighborClustering open_clusters(const Rows* rows, const std::string& metric, Index n_neighbors,
                                 std::uint64_t seed, const Eigen::VectorXi& labels,
                                 const Eigen::VectorXi& distinct, Vector reaches, Vector masses) {
  return {rows ? *rows : Rows(),
          {Metric(metric),
           n_neighbors,
           seed,
           {labels.begin(), labels.end()},
           {distinct.begin(), distinct.end()},
           std::move(reaches),
           std::move(masses)}};
}

std::pair<Eigen::VectorXi, Vector> vote_of(const NeighborClustering& clusters, const Lists& near,
                                           const Eigen::VectorXi& labels, const Context& context) {
  const Votes votes =
      clusters.vote({near.first, near.second}, {labels.begin(), labels.end()}, context);
  return {as_vector(votes.labels), votes.confidences};
}

}  // namespace

void bind_clustering(py::module_& module) {
  py::class_<NeighborClustering>(module, "NeighborClustering")
      .def(py::init(&open_clusters), py::keep_alive<1, 2>())
      .def("stored_index",
           [](const NeighborClustering& own) { return py::bytes(own.stored_index()); })
      .def("with_index", &NeighborClustering::with_index, py::keep_alive<0, 1>(), WithoutGil())
      .def("transform", &NeighborClustering::transform, WithoutGil())
      .def("nearest", &nearest_of<NeighborClustering>, WithoutGil())
      .def("vote", &vote_of, WithoutGil());
  py::class_<ClusteringFit>(module, "ClusteringFit")
      .def(py::init(&fit_clusters), py::keep_alive<1, 2>())
      .def_readonly("clusters", &ClusteringFit::clusters)
      .def("results", &cluster_results);
}

}  // namespace lowdim::bindings
