#pragma once

#include "kernels/metric.hpp"
#include "lowdim/distance.hpp"

namespace lowdim {

/// How a metric's distance follows from the key of its kernels.
enum class MetricForm {
  length,  ///< The root of the key, which is a squared Euclidean distance.
  angle,   ///< Half the key, which is that between rows of length 1.
  sum,     ///< The key, which grows in proportion to the rows.
  ratio,   ///< The key, which is bounded.
  table,   ///< There is no key: the distances are given.
};

struct Metric::Definition {
  const char* name;
  MetricForm form;
  const kernels::MetricKernels& (*kernels)();
  Rows (Rows::*view)() const = nullptr;

  /// Whether dense rows can be compared by matrix products.
  bool has_square_key() const { return form == MetricForm::length || form == MetricForm::angle; }
  bool is_centred() const { return view == &Rows::standardized; }

  /// From the keys of rows that were multiplied by `factor`.
  void to_distances(Eigen::Ref<Matrix> keys, double factor) const {
    if (form == MetricForm::length) keys = keys.cwiseSqrt();
    keys *= form == MetricForm::angle ? 0.5 / factor / factor : 1 / factor;
  }
};

}  // namespace lowdim
