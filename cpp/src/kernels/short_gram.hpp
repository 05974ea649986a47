#pragma once

#include <cstddef>
#include <cstdint>

namespace lowdim::kernels {

/// The rows of a `ShortGram` are padded with zeros to a multiple of this.
constexpr std::ptrdiff_t kGramStep = 32;

/// The distance between the rows of its keys, which it may write up to 3 beyond `count`.
constexpr std::ptrdiff_t kGramKeyStep = 84;

/// A point is `unit` times a row of whole numbers, which is shorter than 2^15.5.
struct ShortPoint {
  float unit;    ///< A power of two.
  float square;  ///< Of the point's length.
};

/// Squared distances from the first `n_rows` of the listed points to all `count` of them, above the
/// diagonal. A pair's is rounded the same way wherever the two stand in the list.
struct ShortGram {
  const std::int16_t* rows;
  std::ptrdiff_t width;
  const ShortPoint* points;
  const std::int32_t* ids;
  std::ptrdiff_t n_rows;
  std::ptrdiff_t count;
  float* keys;
};

struct ShortRows {
  void (*gram)(const ShortGram&);
};

}  // namespace lowdim::kernels
