#pragma once

#include "distance/source.hpp"
#include "kernels/metric.hpp"

namespace lowdim {

/// For `make_distances`, in time that follows the stored values. A metric of angles gets the
/// lengths of its chords.
std::unique_ptr<DistanceSource> sparse_distances(const Rows& rows, Metric metric, const RowIds& ids,
                                                 const Context& context);

/// A row as the metric's kernels take it, times `factor`.
void read_entries(const Rows& rows, Index row, Metric metric, double factor, Entries& entries);

/// Compares sparse rows by their differences. Each thread needs its own.
class SparseKeys {
 public:
  SparseKeys(Metric metric, Index width);

  kernels::MetricSums sums(const Entries& a, const Entries& b);
  double key(const Entries& a, const Entries& b);

 private:
  const kernels::MetricKernels& kernels_;
  Index width_;
  std::vector<double> left_;
  std::vector<double> right_;
};

}  // namespace lowdim
