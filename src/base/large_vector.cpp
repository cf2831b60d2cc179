#include "base/large_vector.h"

#include <sys/mman.h>

#include <memory>

namespace npuscope {

void advise_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, data, bytes) != nullptr) {
    ::madvise(data, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace npuscope
