#include "lowdim/ordination.hpp"

#include "options.hpp"

namespace lowdim::bindings {
namespace {

PcoaOptions pcoa_options(const py::dict& given) {
  PcoaOptions options;
  OptionReader reader(given);
  reader.read("n_components", options.n_components);
  reader.read("metric", options.metric);
  reader.read("correction", options.correction,
              {{"lingoes", PcoaCorrection::lingoes}, {"cailliez", PcoaCorrection::cailliez}});
  reader.read("n_landmarks", options.n_landmarks);
  reader.read("max_iter", options.max_iter);
  reader.read("seed", options.seed);
  reader.finish();
  return options;
}

NonMetricOptions nonmetric_options(const py::dict& given) {
  NonMetricOptions options;
  OptionReader reader(given);
  reader.read("n_components", options.n_components);
  reader.read("metric", options.metric);
  reader.read("n_init", options.n_init);
  reader.read("max_iter", options.max_iter);
  reader.read("tol", options.tol);
  reader.read("seed", options.seed);
  reader.finish();
  return options;
}

template <class Fit, class Options>
Fit without_gil(Fit (*fit)(const Rows&, const Options&, const Context&), const Rows& rows,
                const Options& options, const Context& context) {
  const py::gil_scoped_release released;
  return fit(rows, options, context);
}

}  // namespace

void bind_ordination(py::module_& module) {
  using namespace py::literals;
  module.attr("NONMETRIC_MAX_ITEMS") = kNonMetricMaxItems;
  module.def("fit_pcoa", [](const Rows& rows, const py::dict& options, const Context& context) {
    const PcoaFit fit = without_gil(fit_pcoa, rows, pcoa_options(options), context);
    return py::dict("embedding"_a = fit.embedding, "eigenvalues"_a = fit.eigenvalues,
                    "trace"_a = fit.trace, "negative_eigenvalue"_a = fit.negative_eigenvalue,
                    "constant"_a = fit.constant, "n_iter"_a = fit.n_iter,
                    "converged"_a = fit.converged, "plan"_a = plan_dict(fit.plan),
                    "landmarks"_a = fit.landmarks, "unit"_a = fit.model.unit,
                    "shift"_a = fit.model.shift, "square_shift"_a = fit.model.square_shift,
                    "mean"_a = fit.model.mean, "axes"_a = fit.model.axes);
  });
  py::class_<PcoaModel>(module, "PcoaModel")
      .def(py::init([](const std::string& metric, double unit, double shift, double square_shift,
                       const Vector& mean, const Matrix& axes) {
        return PcoaModel{Metric(metric), unit, shift, square_shift, mean, axes};
      }))
      .def(
          "transform",
          [](const PcoaModel& model, const Rows& landmarks, const Rows& rows,
             const Context& context) { return transform(model, landmarks, rows, context); },
          WithoutGil());

  module.def("fit_nonmetric", [](const Rows& rows, const py::dict& options,
                                 const Context& context) {
    const NonMetricFit fit = without_gil(fit_nonmetric, rows, nonmetric_options(options), context);
    return py::dict("embedding"_a = fit.model.embedding, "curve"_a = fit.model.curve,
                    "stress"_a = fit.stress, "start_stresses"_a = fit.start_stresses,
                    "n_agreeing"_a = fit.n_agreeing, "n_iter"_a = fit.n_iter,
                    "converged"_a = fit.converged, "n_pairs"_a = fit.n_pairs,
                    "collapsed_share"_a = fit.collapsed_share, "plan"_a = plan_dict(fit.plan));
  });
  py::class_<NonMetricModel>(module, "NonMetricModel")
      .def(py::init([](const std::string& metric, const Matrix& embedding, const Matrix& curve) {
        return NonMetricModel{Metric(metric), embedding, curve};
      }))
      .def(
          "place",
          [](const NonMetricModel& model, const Rows& fitted, const Rows& rows,
             const Context& context) {
            NonMetricPlacement placement = place_items(model, fitted, rows, context);
            return std::pair(std::move(placement.places), placement.stress);
          },
          WithoutGil());
}

}  // namespace lowdim::bindings
