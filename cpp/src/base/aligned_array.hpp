#pragma once

#include <memory>
#include <new>

#include "lowdim/types.hpp"

namespace lowdim {

struct FreeAligned {
  std::align_val_t alignment;
  void operator()(void* values) const { ::operator delete(values, alignment); }
};

/// Numbers from the start of a cache line, so that no vector of a kernel straddles two. A large
/// array gets huge pages, since page faults would cost as much as the sums.
template <class Scalar>
using AlignedArray = std::unique_ptr<Scalar[], FreeAligned>;

AlignedArray<std::byte> aligned_bytes(std::size_t count);

/// Uninitialised.
template <class Scalar>
AlignedArray<Scalar> aligned_array(Index count) {
  AlignedArray<std::byte> bytes = aligned_bytes(count * sizeof(Scalar));
  return {reinterpret_cast<Scalar*>(bytes.release()), bytes.get_deleter()};
}

}  // namespace lowdim
