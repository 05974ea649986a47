#pragma once

#include "nndp/adam.hpp"
#include "nndp/frame.hpp"
#include "nndp/mapping.hpp"
#include "nndp/paths.hpp"

namespace lowdim::nndp {

/// The rows of a fit: as examples to train on, and as distances to judge the map by.
class Source {
 public:
  /// All arguments must outlive it.
  Source(const NndpModel& model, const Rows& rows, const Selection& selection, NndpSolver solver,
         const NndpOptions& options, const Context& context);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  /// All selected rows, or as many as are kept at hand. For geodesic distances, their `outputs` are
  /// a first map for the neck.
  Supply supply() const { return {examples_, draw_}; }

  /// What the examples' distances are multiples of, in the rows' own units.
  double unit() const { return unit_; }

  /// For geodesic distances: the longest, in the rows' own units, and the parts of their graph.
  double longest_path() const { return longest_path_; }
  Index n_parts() const { return n_parts_; }

  /// Of all rows, selected or not.
  Necks necks(const NndpModel& model, const Context& context) const;

  /// The rows that a map is judged on.
  const Selection& measured() const { return measured_; }

  /// Eq. 9 and 10 for a map of all rows, on those at `positions` of `measured()`.
  Agreement agreement(const Matrix& map, const RowIds& positions, const Context& context) const;

 private:
  void follow_paths(const NndpModel& model, const Selection& selection, Index n_neighbors,
                    const Context& context);

  Rows rows_;
  Framer framer_;
  Selection measured_;
  Examples examples_;
  std::function<Examples(Random)> draw_;
  bool holds_all_rows_ = false;  ///< In their order, as `transform` frames them.
  double unit_;

  Paths::Among learnt_paths_;
  std::optional<Table> learnt_table_;
  std::optional<Paths::Among> measured_paths_;
  double longest_path_ = 0;
  Index n_parts_ = 1;
};

}  // namespace lowdim::nndp
