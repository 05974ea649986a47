#pragma once

#include "base/weighted_rows.hpp"
#include "nndp/examples.hpp"
#include "nndp/network.hpp"
#include "nndp/plan.hpp"

namespace lowdim::nndp {

/// Sets the model's `offset`, `unit`, `reach` and `basis` (eq. 4), for its network and neck.
void fit_scaling(const Rows& rows, const WeightedRows& selection, const InputPlan& plan,
                 NndpModel& model, const Context& context);

/// How far from their centre the fast network's inputs lie, as a root mean square.
constexpr double kInputRadius = 6;

/// Takes rows through steps 1 and 2 of a model.
class InputScaler {
 public:
  struct Scaled {
    MatrixF inputs;
    MatrixF points;      ///< Before the basis, if asked for.
    VectorF remainders;  ///< The squared lengths that the basis leaves out.
    Vector excess;       ///< What far rows were shortened by, in the rows' own units.
  };

  InputScaler(const NndpModel& model, const Rows& rows);

  /// How many rows to take at once.
  Index chunk() const;

  /// On this thread.
  Scaled scale(const RowId* ids, Index count, bool keep_points = false) const;

  /// With Euclidean targets; the caller sets any others. `excess` gets that of each row.
  Examples examples(const WeightedRows& selection, Targets targets, const Context& context,
                    Vector* excess = nullptr) const;

  /// Step 1 of one row, in place. Returns the excess.
  double to_units(RowVector& row) const;

 private:
  /// Writes (row - offset) / unit, and returns its squared length.
  double scale_row(RowId row, RowVector& buffer, float* out) const;
  bool scale_sparse(RowId row, Index at, Scaled& scaled, std::vector<Rows::Entry>& entries) const;

  const NndpModel& model_;
  Rows rows_;
  /// A row of zeros after steps 1 and 2, and its squared length between them. Set for sparse rows
  /// if their few entries can be added to it without losing digits.
  RowVector origin_;
  double origin_square_ = 0;
};

/// Sets `row` to row / unit, shortened to `reach` if it is longer. Returns what it lost, in its
/// former units.
double shorten(RowVector& row, double unit, double reach);

/// Adds `excess` to the length of `row`.
void lengthen(Eigen::Ref<RowVector> row, double excess);

}  // namespace lowdim::nndp
