#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/aligned_array.hpp"
#include "base/require.hpp"
#include "lowdim/types.hpp"

namespace lowdim {

/// Writes the parts of an index to bytes, or reads them back, by the same calls.
class Archive {
 public:
  /// Writes.
  Archive() = default;
  /// Reads. Throws std::invalid_argument where the bytes run out.
  explicit Archive(std::string_view bytes) : unread_(bytes), is_reading_(true) {}

  bool is_reading() const { return is_reading_; }
  std::string& written() { return written_; }

  /// What is read must be checked with this before it is used as a size or an index.
  static void expect(bool condition) { require(condition, "its stored index is damaged."); }

  template <class... Parts>
  void operator()(Parts&... parts) {
    (pass(parts), ...);
  }

  void pass_array(AlignedArray<std::int8_t>& bytes, Index& count) {
    count = pass_count(count);
    if (is_reading_) bytes = aligned_array<std::int8_t>(count);
    pass_bytes(bytes.get(), count);
  }

 private:
  void pass_bytes(void* values, std::size_t count) {
    if (count == 0) return;
    if (!is_reading_) {
      written_.append(static_cast<const char*>(values), count);
      return;
    }
    expect(count <= unread_.size());
    std::memcpy(values, unread_.data(), count);
    unread_.remove_prefix(count);
  }

  /// Each of the items takes at least a byte.
  Index pass_count(Index count) {
    pass(count);
    expect(!is_reading_ || (count >= 0 && static_cast<std::size_t>(count) <= unread_.size()));
    return count;
  }

  template <class Part>
  void pass(Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      pass_bytes(&part, sizeof part);
    } else {
      part.pass_through(*this);
    }
  }

  template <class Item>
  void pass(std::vector<Item>& items) {
    const Index count = pass_count(static_cast<Index>(items.size()));
    if (is_reading_) items.resize(count);
    if constexpr (std::is_arithmetic_v<Item>) {
      pass_bytes(items.data(), items.size() * sizeof(Item));
    } else {
      for (Item& item : items) pass(item);
    }
  }

  template <class Scalar, int Height, int Width, int Order>
  void pass(Eigen::Matrix<Scalar, Height, Width, Order>& matrix) {
    const Index rows = Height == 1 ? 1 : pass_count(matrix.rows());
    const Index cols = Width == 1 ? 1 : pass_count(matrix.cols());
    if (is_reading_) {
      expect(rows == 0 || cols <= static_cast<Index>(unread_.size()) / rows);
      matrix.resize(rows, cols);
    }
    pass_bytes(matrix.data(), matrix.size() * sizeof(Scalar));
  }

  std::string written_;
  std::string_view unread_;
  bool is_reading_ = false;
};

/// Whether all of `ids` are from 0 to `count` - 1.
template <class Ids>
bool are_below(const Ids& ids, Index count) {
  return std::all_of(ids.begin(), ids.end(), [&](RowId id) { return id >= 0 && id < count; });
}

}  // namespace lowdim
