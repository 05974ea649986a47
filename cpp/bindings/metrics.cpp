#include "lowdim/metrics.hpp"

#include "bindings.hpp"

namespace lowdim::bindings {

void bind_metrics(py::module_& module) {
  py::class_<MetricOptions>(module, "MetricOptions")
      .def(py::init<bool, bool, Index, std::uint64_t>(), py::arg("precomputed"), py::arg("rescale"),
           py::arg("sample_size"), py::arg("seed"));
  module.def("distance_error", &distance_error, WithoutGil());
  module.def("row_errors", &row_errors, WithoutGil());
  module.def("trustworthiness", &trustworthiness, WithoutGil());
  module.def("continuity", &continuity, WithoutGil());
}

}  // namespace lowdim::bindings
