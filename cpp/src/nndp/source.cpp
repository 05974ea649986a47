#include "nndp/source.hpp"

#include <algorithm>

namespace lowdim::nndp {
namespace {

/// Adam keeps at most this many values of the rows at hand.
constexpr Index kPoolValues = Index{1} << 23;
/// Up to this many values, distances can come from all columns, and not only from the basis.
constexpr Index kExactValues = Index{1} << 25;
constexpr Index kMeasuredRows = 2048;

}  // namespace

Source::Source(const NndpModel& model, const Rows& rows, const Selection& selection,
               NndpSolver solver, const NndpOptions& options, const Context& context)
    : rows_(rows), framer_(model, rows), measured_(selection.sample(kMeasuredRows, Random(0))) {
  const Index width = std::max<Index>(Network::encoder_of(model).n_inputs(), 32);
  const Index pool = std::max(kPoolValues / width, options.batch_size.value_or(512));
  const bool all_pairs = solver == NndpSolver::lbfgs;
  if (all_pairs || selection.size() <= pool) {
    const bool exact =
        (all_pairs || options.sammon) && selection.size() * rows.cols() <= kExactValues;
    examples_ = framer_.examples(selection, exact, context);
    return;
  }
  draw_ = [this, &selection, &context, pool](Random random) {
    return framer_.examples(selection.sample(pool, random), false, context);
  };
  examples_ = draw_(Random(options.seed, 3));
}

Agreement Source::agreement(const Matrix& map, const RowIds& positions,
                            const Context& context) const {
  const Selection some = measured_.subset(positions);
  return measure_agreement(rows_, map, some.ids, some.weights, {}, context);
}

}  // namespace lowdim::nndp
