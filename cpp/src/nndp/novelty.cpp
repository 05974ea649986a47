#include <algorithm>

#include "lowdim/nndp.hpp"

namespace lowdim {

Vector novelty(const NndpModel& model, const Rows& rows, const Context& context) {
  const Matrix places = transform(model, rows, context);
  const Rows view = model.metric.view(rows);
  Vector distances(rows.rows());
  const auto measure = [&](Index begin, Index end) {
    const Matrix rebuilt = inverse_transform(model, Rows(places).slice(begin, end), context);
    RowVector row(view.cols());
    for (Index at = begin; at < end; ++at) {
      view.read(at, row.data());
      distances[at] = (row - rebuilt.row(at - begin)).stableNorm();
    }
  };
  const Index chunk = std::clamp<Index>((Index{1} << 22) / rows.cols(), 1, 1056);
  context.parallel_for(rows.rows(), chunk, measure, "rebuilding rows");
  return distances;
}

}  // namespace lowdim
