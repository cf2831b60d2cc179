#pragma once

#include <string_view>

#include "tensor/dtype.h"

namespace npuscope {

// Whether float32 holds every value of the type exactly.
bool fits_float32(DType dtype);

// Turns little-endian elements, at any alignment, into numbers; complex ones into their magnitudes.
// The first form is for types that fit float32.
void widen(DType dtype, std::string_view elements, float* out);
void widen(DType dtype, std::string_view elements, double* out);

}  // namespace npuscope
