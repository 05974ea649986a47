#pragma once

#include "distance/table.hpp"
#include "nndp/paths.hpp"
#include "nndp/training_set.hpp"

namespace lowdim::nndp {

/// A training set of geodesic distances.
class PathSet final : public TrainingSet {
 public:
  PathSet(const FitRows& rows, const NndpModel& model, const NndpPlan& plan, Index n_neighbors,
          const Context& context);

  ExamplePool pool() const override { return {examples_}; }
  double unit() const override { return unit_; }
  const WeightedRows& measured() const override { return measured_.rows; }

  Necks necks(const NndpModel& model, const Context& context) const override {
    return encode(model, rows_, context);
  }

  Agreement agreement(const Matrix& map, const RowIds& positions,
                      const Context& context) const override {
    return measured_.agreement(map, positions, context);
  }

  /// A map of the examples for the neck to start from.
  const MatrixF& first_map() const { return first_map_; }
  /// In the rows' own units.
  double longest_path() const { return longest_path_; }
  Index n_parts() const { return n_parts_; }

 private:
  Rows rows_;
  Paths::Among learnt_;
  Paths::Among measured_;
  std::optional<TableDistances> distances_;
  Examples examples_;
  MatrixF first_map_;
  double unit_ = 1;
  double longest_path_ = 0;
  Index n_parts_ = 1;
};

}  // namespace lowdim::nndp
