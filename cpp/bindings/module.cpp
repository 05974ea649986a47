#include "bindings.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace lowdim::bindings;
  bind_base(module);
  bind_clustering(module);
  bind_metrics(module);
  bind_nndp(module);
  bind_neighbor_map(module);
  bind_neighbors(module);
  bind_ordination(module);
  bind_spectral(module);
}
