#pragma once

#include "nndp/mapping.hpp"
#include "nndp/scaling.hpp"
#include "quality/agreement.hpp"

namespace lowdim::nndp {

/// The rows of a fit: as examples to train on, and as distances to judge the map by.
class TrainingSet {
 public:
  TrainingSet() = default;
  virtual ~TrainingSet() = default;
  TrainingSet(const TrainingSet&) = delete;
  TrainingSet& operator=(const TrainingSet&) = delete;

  virtual ExamplePool pool() const = 0;

  /// What the examples' distances are multiples of, in the units of the map.
  virtual double unit() const = 0;

  /// Of all rows, selected or not.
  virtual Necks necks(const NndpModel& model, const Context& context) const = 0;

  /// The rows that a map is judged on.
  virtual const WeightedRows& measured() const = 0;

  /// Eq. 9 and 10 for a map of all rows, on those at `positions` of `measured()`.
  virtual Agreement agreement(const Matrix& map, const RowIds& positions,
                              const Context& context) const = 0;
};

/// What a fit, or a pass of a stream, learns from. All of it must outlive the training set.
struct FitRows {
  Rows given;
  Rows viewed;             ///< As the metric reads them.
  WeightedRows selection;  ///< Those with a weight.
  WeightedRows learnable;  ///< Those of the selection whose distances can be learnt.
};

/// Sets `rows.learnable`. A row beyond the model's reach is read as a nearer one, which is right
/// for the distances between inputs, and for no others.
void choose_learnable(FitRows& rows, const NndpModel& model, Targets targets,
                      const Context& context);

/// How many times longer the model's metric makes the distances than the Euclidean one.
double metric_stretch(const FitRows& rows, const NndpModel& model, const Context& context);

/// For all targets but paths. The model must outlive it.
std::unique_ptr<TrainingSet> direct_set(const FitRows& rows, const NndpModel& model,
                                        const NndpPlan& plan, const Context& context);

}  // namespace lowdim::nndp
