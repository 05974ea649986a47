#include "lowdim/metrics.hpp"

#include "lowdim/table.hpp"
#include "options.hpp"

namespace lowdim::bindings {

void bind_metrics(py::module_& module) {
  py::class_<MetricOptions>(module, "MetricOptions").def(py::init([](const py::kwargs& given) {
    MetricOptions options;
    OptionReader reader(given);
    reader.read("metric", options.metric);
    reader.read("rescale", options.rescale);
    reader.read("sample_size", options.sample_size);
    reader.read("seed", options.seed);
    reader.finish();
    return options;
  }));
  module.attr("METRICS") = Metric::names();
  module.def("is_clean_table", &is_clean_table, WithoutGil());
  module.def("distance_error", &distance_error, WithoutGil());
  module.def("row_errors", &row_errors, WithoutGil());
  module.def("trustworthiness", &trustworthiness, WithoutGil());
  module.def("continuity", &continuity, WithoutGil());
}

}  // namespace lowdim::bindings
