#pragma once

#include "metrics/agreement.hpp"
#include "nndp/adam.hpp"
#include "nndp/frame.hpp"

namespace lowdim::nndp {

/// The rows of a fit: as examples to train on, and as distances to judge the map by.
class Source {
 public:
  /// All arguments must outlive it.
  Source(const NndpModel& model, const Rows& rows, const Selection& selection, NndpSolver solver,
         const NndpOptions& options, const Context& context);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  /// All selected rows, or for Adam as many as it keeps at hand.
  Supply supply() const { return {examples_, draw_}; }

  /// The rows that a map is judged on.
  const Selection& measured() const { return measured_; }

  /// Eq. 9 and 10 for a map of all rows, on those at `positions` of `measured()`.
  Agreement agreement(const Matrix& map, const RowIds& positions, const Context& context) const;

 private:
  Rows rows_;
  Framer framer_;
  Selection measured_;
  Examples examples_;
  std::function<Examples(Random)> draw_;
};

}  // namespace lowdim::nndp
