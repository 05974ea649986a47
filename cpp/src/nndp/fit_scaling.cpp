// Where the rows lie, how far they spread and, if they are wide, which directions matter.

#include <algorithm>
#include <cmath>

#include "base/require.hpp"
#include "distance/dense.hpp"
#include "linalg/principal_axes.hpp"
#include "nndp/scaling.hpp"
#include "nndp/sketched_axes.hpp"

namespace lowdim::nndp {
namespace {

/// A row is far if it lies this many times farther out than 99% of the rows.
constexpr double kFar = 8;

/// A dense sample, less `centre`, in which some rows differ.
Matrix varied_sample(const Rows& rows, const WeightedRows& selection, Index count,
                     RowVector& centre, const Context& context) {
  RowIds ids = selection.sample(count, Random(0)).ids;
  centre = central_point(rows, ids);
  Matrix sample = rows.gather(ids).rowwise() - centre;
  if ((sample.array() != 0).any()) return sample;
  RowVector row(rows.cols());
  for (const RowId id : selection.ids) {
    context.poll();
    rows.read(id, row.data());
    sample.row(0) = row - centre;
    if (row != centre) return sample;
  }
  throw std::invalid_argument("All rows are equal, so there are no distances to keep.");
}

/// The radius that 99% of the rows that are off centre stay within, and never the largest of many.
/// Up to a tenth of the rows may be far, and do not count.
double bulk_radius(const Vector& radii) {
  std::vector<double> positive;
  std::copy_if(radii.begin(), radii.end(), std::back_inserter(positive),
               [](double radius) { return radius > 0; });
  std::sort(positive.begin(), positive.end());
  const double limit = kFar * positive[positive.size() * 9 / 10];
  const Index count = std::upper_bound(positive.begin(), positive.end(), limit) - positive.begin();
  return positive[count < 4 ? count - 1 : count - 2 - count / 100];
}

/// Sets all but the basis, and returns the sampled rows within reach, after step 1.
Matrix fit_spread(const Rows& rows, const WeightedRows& selection, Index n_sampled,
                  NndpModel& model, const Context& context) {
  Matrix sample = varied_sample(rows, selection, n_sampled, model.offset, context);
  const Vector radii = sample.rowwise().stableNorm();
  require(radii.allFinite(), "Rows differ by more than float64 can hold; scale them down.");
  const double bulk = bulk_radius(radii);
  require(bulk > 1e-303 && bulk < 1e303, "The rows spread over ", bulk,
          ", too near the limits of float64; scale them to between 1e-300 and 1e300.");
  Index kept = 0;
  for (Index row = 0; row < sample.rows(); ++row) {
    if (radii[row] <= kFar * bulk) sample.row(kept++) = sample.row(row) * (1 / bulk);
  }
  sample.conservativeResize(kept, Eigen::NoChange);
  RowVector mean = RowVector::Zero(sample.cols());
  for (Index row = 0; row < kept; ++row) mean += sample.row(row) / static_cast<double>(kept);
  sample.rowwise() -= mean;
  const double unit = sample.norm() / std::sqrt(kept) / kInputRadius;
  sample *= 1 / unit;
  model.offset += bulk * mean;
  model.unit = bulk * unit;
  model.reach = (kFar + mean.norm()) / unit;
  return sample;
}

/// Changes the unit so that all rows lie within [0.1, 0.9], as the paper's examples do.
void fit_cube(const Rows& rows, const WeightedRows& selection, NndpModel& model,
              const Context& context) {
  const InputScaler scaler(model, rows);
  Vector largest = Vector::Zero(selection.size() / scaler.chunk() + 1);
  context.parallel_for(selection.size(), scaler.chunk(), [&](Index begin, Index end) {
    RowVector row(rows.cols());
    double& value = largest[begin / scaler.chunk()];
    for (Index at = begin; at < end; ++at) {
      rows.read(selection.ids[at], row.data());
      scaler.to_units(row);
      value = std::max(value, row.cwiseAbs().maxCoeff());
    }
  });
  const double factor = largest.maxCoeff() / 0.4;
  model.unit *= factor;
  model.reach /= factor;
}

}  // namespace

void fit_scaling(const Rows& rows, const WeightedRows& selection, const InputPlan& plan,
                 NndpModel& model, const Context& context) {
  const bool paper = model.network == NndpNetwork::paper;
  const Index width = plan.n_axes;
  require(paper || rows.cols() <= kNndpMaxWeights / width,
          "NNDP with n_components=", model.centre.size(), " takes at most ",
          kNndpMaxWeights / width, " columns, got ", rows.cols(), "; drop or hash columns.");
  const Matrix sample = fit_spread(rows, selection, plan.dense_sample, model, context);
  if (paper) {
    fit_cube(rows, selection, model, context);
  } else if (plan.kind == Inputs::hashed_axes) {
    const RowIds ids = selection.sample(plan.hashed_sample, Random(0)).ids;
    model.basis = sketched_axes(rows, ids, model, width, context).cast<float>();
    if (model.basis.size() > 0) return;
  }
  if (plan.kind != Inputs::columns) {
    model.basis = principal_axes(sample, width, context, 2).vectors.cast<float>();
  }
}

}  // namespace lowdim::nndp
