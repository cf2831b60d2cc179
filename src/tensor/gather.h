#pragma once

#include <cstdint>
#include <span>

#include "tensor/tensor.h"

namespace npuscope {

// Copies `count` elements of `size` bytes, from the row-major position `first`, to lie together at `out`.
// There is at least one axis.
void gather(const char* base, std::span<const Axis> axes, std::size_t size, std::int64_t first,
            std::int64_t count, char* out);

}  // namespace npuscope
