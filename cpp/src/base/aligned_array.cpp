#include "base/aligned_array.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace lowdim {

AlignedArray<std::byte> aligned_bytes(std::size_t count) {
  constexpr std::size_t huge_page = 1 << 21;
  const bool is_large = count >= 4 * huge_page;
  if (is_large) count = (count / huge_page + 1) * huge_page;
  const std::align_val_t alignment{is_large ? huge_page : 64};
  AlignedArray<std::byte> bytes{static_cast<std::byte*>(::operator new(count, alignment)),
                                {alignment}};
#ifdef __linux__
  if (is_large) madvise(bytes.get(), count, MADV_HUGEPAGE);
#endif
  return bytes;
}

}  // namespace lowdim
