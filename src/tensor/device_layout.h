#pragma once

#include <cstdint>
#include <string_view>

#include "tensor/tensor.h"

namespace npuscope {

// Whether a format pads and tiles its elements, as "NC1HWC0", "FracZ", "FRACTAL_Z" and "FRACTAL_NZ" do.
bool is_tiled_format(std::string_view format);

// A tensor as the device stored it, seen in the host's axis order and without padding. Nothing is copied,
// except for grouped FRACTAL_Z, whose `groups` is the DumpData `sub_format`.
//
// `format` is spelled as in file names or DumpData. NHWC, HWCN and NDHWC become channels-first unless
// `host_shape` is the stored shape. Plain and unknown formats come back as they are.
// Throws an input error if the two shapes contradict each other.
Tensor to_host_layout(const TensorBytes& bytes, DType dtype, std::string_view format,
                      const Shape& device_shape, const Shape& host_shape, std::int64_t groups = 1);
// The same for a tensor that was read from a .npy file in its device shape.
Tensor to_host_layout(const Tensor& stored, std::string_view format, const Shape& host_shape,
                      std::int64_t groups = 1);

}  // namespace npuscope
