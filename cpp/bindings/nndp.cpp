#include "lowdim/nndp.hpp"

#include "lowdim/nndp_map.hpp"
#include "options.hpp"

namespace lowdim::bindings {
namespace {

const Names<NndpNetwork> kNetworkNames{{"fast", NndpNetwork::fast}, {"paper", NndpNetwork::paper}};
const Names<NndpSolver> kNndpSolverNames{
    {"auto", NndpSolver::automatic}, {"lbfgs", NndpSolver::lbfgs}, {"adam", NndpSolver::adam}};

/// From checked parameters, with None for "auto". The callback is borrowed.
NndpOptions nndp_options(const py::kwargs& given) {
  NndpOptions options;
  OptionReader reader(given);
  reader.read("n_components", options.n_components);
  reader.read("hidden_layer_sizes", options.hidden_layer_sizes);
  reader.read("alpha", options.alpha);
  reader.read("loss", options.loss);
  reader.read("metric", options.metric);
  reader.read("batch_size", options.batch_size);
  reader.read("max_iter", options.max_iter);
  reader.read("tol", options.tol);
  reader.read("n_init", options.n_init);
  reader.read("cache_size", options.cache_size);
  reader.read("geodesic_neighbors", options.geodesic_neighbors);
  reader.read("seed", options.seed);
  reader.read("network", options.network, kNetworkNames);
  reader.read("solver", options.solver, kNndpSolverNames);
  if (const py::handle callback = reader.take("callback"); !callback.is_none()) {
    options.callback = [callback](Index iteration, double loss) {
      const py::gil_scoped_acquire gil;
      return static_cast<bool>(py::bool_(callback(iteration, loss)));
    };
  }
  reader.finish();
  return options;
}

NndpModel nndp_model(const py::kwargs& given) {
  NndpModel model;
  OptionReader reader(given);
  reader.read("network", model.network, kNetworkNames);
  reader.read("metric", model.metric);
  reader.read("stretch", model.stretch);
  reader.read("offset", model.offset);
  reader.read("unit", model.unit);
  reader.read("reach", model.reach);
  reader.read("basis", model.basis);
  reader.read("hidden_layer_sizes", model.hidden_layer_sizes);
  reader.read("encoder", model.encoder);
  reader.read("decoder", model.decoder);
  reader.read("centre", model.centre);
  reader.read("rotation", model.rotation);
  reader.read("scale", model.scale);
  reader.read("moments", model.moments);
  reader.read("n_updates", model.n_updates);
  reader.finish();
  check_model(model);
  return model;
}

py::dict as_dict(NndpResult result) {
  py::dict parts;
  parts["embedding"] = py::cast(std::move(result.embedding));
  parts["distance_error"] = result.distance_error;
  parts["loss_curve"] = result.loss_curve;
  parts["converged"] = result.converged;
  parts["n_parts"] = result.n_parts;
  parts["solver"] = name_of(result.solver, kNndpSolverNames);
  parts["plan"] = plan_dict(result.plan);
  return parts;
}

py::dict as_dict(NndpFit fit) {
  py::dict parts = as_dict(std::move(fit.result));
  const auto write = [&](const char* name, auto& array) {
    parts[name] = array.size() > 0 ? py::cast(std::move(array)) : py::none();
  };
  NndpModel& model = fit.model;
  write("offset", model.offset);
  write("basis", model.basis);
  write("encoder", model.encoder);
  write("decoder", model.decoder);
  write("centre", model.centre);
  write("rotation", model.rotation);
  write("moments", model.moments);
  parts["hidden_layer_sizes"] = model.hidden_layer_sizes;
  parts["unit"] = model.unit;
  parts["reach"] = model.reach;
  parts["stretch"] = model.stretch;
  parts["scale"] = model.scale;
  parts["n_updates"] = model.n_updates;
  return parts;
}

py::dict as_dict(NndpTableFit fit) {
  py::dict parts = as_dict(std::move(fit.result));
  parts["item_weights"] = py::cast(std::move(fit.model.weights));
  parts["sammon_floor"] = fit.model.sammon_floor;
  return parts;
}

/// A fit that runs without the GIL, and returns its model and result as one dict.
template <class Fit, class... Arguments>
auto returning_dict(Fit (*fit)(Arguments...)) {
  return [fit](Arguments... arguments) {
    return as_dict([&] {
      const py::gil_scoped_release released;
      return fit(arguments...);
    }());
  };
}

}  // namespace

void bind_nndp(py::module_& module) {
  py::class_<NndpOptions>(module, "NndpOptions").def(py::init(&nndp_options));
  py::class_<NndpModel>(module, "NndpModel")
      .def(py::init(&nndp_model))
      .def("transform",
           static_cast<Matrix (*)(const NndpModel&, const Rows&, const Context&)>(&transform),
           WithoutGil())
      .def(
          "novelty",
          [](const NndpModel& model, const Rows& rows, const Context& context) {
            return novelty(model, rows, context);
          },
          WithoutGil())
      .def("inverse_transform",
           static_cast<Matrix (*)(const NndpModel&, const Rows&, const Context&)>(
               &inverse_transform),
           WithoutGil());
  py::class_<NndpTableModel>(module, "NndpTableModel")
      .def(py::init<Matrix, Vector, double>())
      .def(
          "place",
          [](const NndpTableModel& model, const Rows& distances, const Context& context) {
            Placement placement = place_items(model, distances, context);
            return std::pair(std::move(placement.places), placement.distance_error);
          },
          WithoutGil());
  py::class_<NndpLoss>(module, "NndpLoss")
      .def(py::init<const NndpModel&, const Rows&, const Vector&, const NndpOptions&,
                    const Context&>())
      .def("evaluate", &NndpLoss::evaluate, WithoutGil());
  module.def("fit_nndp", returning_dict(&fit_nndp));
  module.def("fit_nndp_neighbors", returning_dict(&fit_nndp_neighbors));
  module.def("fit_nndp_to_map", returning_dict(&fit_nndp_to_map));
  module.def("update_nndp", returning_dict(&update_nndp));
  module.def("fit_nndp_table", returning_dict(&fit_nndp_table));
  module.def("geodesic_error", &geodesic_error, WithoutGil());
  module.attr("NNDP_LOSSES") = nndp_losses();
  module.attr("NNDP_MAX_WEIGHTS") = kNndpMaxWeights;
  module.attr("NNDP_MAX_COMPONENTS") = kNndpMaxComponents;
}

}  // namespace lowdim::bindings
