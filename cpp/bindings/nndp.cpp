#include "lowdim/nndp.hpp"

#include "bindings.hpp"

namespace lowdim::bindings {
namespace {

NndpNetwork network_named(const std::string& name) {
  return name == "paper" ? NndpNetwork::paper : NndpNetwork::fast;
}

/// From checked parameters, with None for "auto". The callback is borrowed.
NndpOptions nndp_options(const py::kwargs& given) {
  NndpOptions options;
  const auto read = [&](const char* name, auto& field) {
    field = given[name].cast<std::decay_t<decltype(field)>>();
  };
  read("n_components", options.n_components);
  read("hidden_layer_sizes", options.hidden_layer_sizes);
  read("alpha", options.alpha);
  read("sammon", options.sammon);
  read("batch_size", options.batch_size);
  read("max_iter", options.max_iter);
  read("tol", options.tol);
  read("n_init", options.n_init);
  read("cache_size", options.cache_size);
  read("geodesic_neighbors", options.geodesic_neighbors);
  read("seed", options.seed);
  options.network = network_named(given["network"].cast<std::string>());
  const auto solver = given["solver"].cast<std::string>();
  if (solver != "auto") options.solver = solver == "adam" ? NndpSolver::adam : NndpSolver::lbfgs;
  if (const py::handle callback = given["callback"]; !callback.is_none()) {
    options.callback = [callback](Index iteration, double loss) {
      const py::gil_scoped_acquire gil;
      return static_cast<bool>(py::bool_(callback(iteration, loss)));
    };
  }
  return options;
}

NndpModel nndp_model(const py::kwargs& given) {
  NndpModel model;
  const auto read = [&](const char* name, auto& field) {
    if (!given[name].is_none()) field = given[name].cast<std::decay_t<decltype(field)>>();
  };
  model.network = network_named(given["network"].cast<std::string>());
  read("offset", model.offset);
  read("unit", model.unit);
  read("reach", model.reach);
  read("basis", model.basis);
  read("hidden_layer_sizes", model.hidden_layer_sizes);
  read("encoder", model.encoder);
  read("decoder", model.decoder);
  read("centre", model.centre);
  read("rotation", model.rotation);
  read("scale", model.scale);
  read("moments", model.moments);
  read("n_updates", model.n_updates);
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
  parts["solver"] = result.solver == NndpSolver::adam ? "adam" : "lbfgs";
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
  module.def("update_nndp", returning_dict(&update_nndp));
  module.def("fit_nndp_table", returning_dict(&fit_nndp_table));
  module.def("geodesic_error", &geodesic_error, WithoutGil());
  module.attr("NNDP_MAX_WEIGHTS") = kNndpMaxWeights;
  module.attr("NNDP_MAX_COMPONENTS") = kNndpMaxComponents;
}

}  // namespace lowdim::bindings
