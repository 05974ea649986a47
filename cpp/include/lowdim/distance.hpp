#pragma once

#include <string>
#include <string_view>

#include "lowdim/rows.hpp"

namespace lowdim {

/// A distance between rows, by SciPy's name and with SciPy's values: "euclidean", "manhattan" (or
/// "cityblock"), "cosine", "correlation", "hamming", "jaccard" or "braycurtis". Beside them,
/// "chord" is sqrt(2 * cosine), and "precomputed" says that the rows are a table of distances.
///
/// Where SciPy has NaN: a row without a direction (all zero for "cosine", constant for
/// "correlation") is at 1 from the others, and two such rows, or two empty ones, are at 0.
class Metric {
 public:
  Metric() : Metric("euclidean") {}
  /// Throws std::invalid_argument for an unknown name.
  explicit Metric(std::string_view name);

  static std::vector<std::string> names();

  const char* name() const;
  bool is_precomputed() const;
  /// Whether it is the Euclidean distance between the rows of `view`.
  bool is_euclidean() const;

  /// The rows as the metric reads them: scaled to length 1 for "cosine", and so on.
  Rows view(const Rows& rows) const;

  /// For the library's own use.
  struct Definition;
  const Definition& definition() const { return *definition_; }

 private:
  const Definition* definition_;
};

}  // namespace lowdim
