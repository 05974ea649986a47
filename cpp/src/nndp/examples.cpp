#include "nndp/examples.hpp"

#include <algorithm>

namespace lowdim::nndp {
namespace {

template <class Part>
void gather_part(const Part& all, const RowId* ids, Index count, Part& part) {
  if (all.size() == 0) return;
  part.resize(count, all.cols());
  // Random rows of a large pool come from memory, so the next few are asked for in advance.
  constexpr Index ahead = 8;
  for (Index at = 0; at < count; ++at) {
    for (Index col = 0; at + ahead < count && col < std::min<Index>(all.cols(), 128); col += 16) {
      __builtin_prefetch(&all(ids[at + ahead], col));
    }
    part.row(at) = all.row(ids[at]);
  }
}

void gather_part(const InputDistances& all, const RowId* ids, Index count, InputDistances& part) {
  gather_part(all.remainders, ids, count, part.remainders);
}

void gather_part(const RowDistances& all, const RowId* ids, Index count, RowDistances& part) {
  gather_part(all.rows, ids, count, part.rows);
}

void gather_part(const Outputs& all, const RowId* ids, Index count, Outputs& part) {
  gather_part(all.values, ids, count, part.values);
}

void gather_part(const ItemDistances& all, const RowId* ids, Index count, ItemDistances& part) {
  part.source = all.source;
  part.factor = all.factor;
  part.items.resize(count);
  for (Index at = 0; at < count; ++at) part.items[at] = all.items[ids[at]];
}

}  // namespace

void Examples::gather(const Examples& all, const RowId* ids, Index count) {
  gather_part(all.inputs, ids, count, inputs);
  gather_part(all.weights, ids, count, weights);
  std::visit(
      [&](const auto& whole) {
        using Kind = std::decay_t<decltype(whole)>;
        if (!std::holds_alternative<Kind>(targets)) targets = Kind();
        gather_part(whole, ids, count, std::get<Kind>(targets));
      },
      all.targets);
}

Examples Examples::sample(Index count, Random random) const {
  const RowIds ids = random.sample(size(), count);
  Examples part;
  part.gather(*this, ids.data(), static_cast<Index>(ids.size()));
  return part;
}

}  // namespace lowdim::nndp
