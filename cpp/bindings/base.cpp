#include "bindings.hpp"
#include "lowdim/simd.hpp"

namespace lowdim::bindings {
namespace {

template <class Scalar>
using Array = py::array_t<Scalar, py::array::c_style>;

/// Views of NumPy's own memory: no argument is converted, and each lives as long as the view.
template <class Scalar>
void bind_constructors(py::class_<Rows>& rows) {
  rows.def(py::init([](const Array<Scalar>& values) {
             return Rows(values.data(), values.shape(0), values.shape(1));
           }),
           py::arg("values").noconvert(), py::keep_alive<1, 2>());
  rows.def(
      py::init([](const Array<Scalar>& values, const Array<std::int64_t>& offsets,
                  const Array<std::int32_t>& columns, Index cols) {
        return Rows(values.data(), offsets.size() - 1, cols).sparse(offsets.data(), columns.data());
      }),
      py::arg("values").noconvert(), py::arg("offsets").noconvert(), py::arg("columns").noconvert(),
      py::arg("cols"), py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>());
}

/// NumPy's float16 has no C++ type, and comes as the uint16 of its bits.
template <class Scalar, class Read = Scalar>
void bind_narrow_constructor(py::class_<Rows>& rows) {
  rows.def(py::init([](const Array<Scalar>& values) {
             return Rows(reinterpret_cast<const Read*>(values.data()), values.shape(0),
                         values.shape(1));
           }),
           py::arg("values").noconvert(), py::keep_alive<1, 2>());
}

/// A context that lets Python handle its signals, and passes progress on unless that is None.
std::unique_ptr<Context> make_context(int n_threads, py::handle on_progress) {
  return std::make_unique<Context>(n_threads, [on_progress](const Progress& progress) {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!on_progress.is_none()) on_progress(progress.stage, progress.done, progress.total);
  });
}

py::dict build_info() {
  py::list levels;
  for (const SimdLevel level : {SimdLevel::baseline, SimdLevel::avx2, SimdLevel::avx512}) {
    if (level <= best_simd_level()) levels.append(simd_name(level));
  }
  py::dict info;
  info["simd"] = simd_name(simd_level());
  info["simd_available"] = levels;
#ifdef __clang__
  info["compiler"] = "Clang " __clang_version__;
#else
  info["compiler"] = "GCC " __VERSION__;
#endif
  info["eigen"] =
      py::str("{}.{}.{}").format(EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION);
  return info;
}

}  // namespace

void bind_base(py::module_& module) {
  py::class_<Rows> rows(module, "Rows");
  bind_constructors<float>(rows);
  bind_constructors<double>(rows);
  bind_narrow_constructor<std::uint16_t, Rows::Half>(rows);
  bind_narrow_constructor<std::int8_t>(rows);
  bind_narrow_constructor<std::uint8_t>(rows);
  rows.def("unit_length", &Rows::unit_length, py::keep_alive<0, 1>());

  py::class_<Context>(module, "Context")
      .def(py::init(&make_context), py::arg("n_threads"), py::arg("on_progress"),
           py::keep_alive<1, 3>())
      .def("release_threads", &Context::release_threads, WithoutGil());

  module.def("build_info", &build_info);
}

}  // namespace lowdim::bindings
