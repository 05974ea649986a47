#pragma once

#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

namespace lowdim::bindings {

namespace py = pybind11;

/// Marks a bound function that computes, and touches no Python object while it does.
using WithoutGil = py::call_guard<py::gil_scoped_release>;

void bind_base(py::module_& module);
void bind_clustering(py::module_& module);
void bind_metrics(py::module_& module);
void bind_nndp(py::module_& module);
void bind_neighbor_map(py::module_& module);
void bind_neighbors(py::module_& module);
void bind_ordination(py::module_& module);
void bind_spectral(py::module_& module);

}  // namespace lowdim::bindings
