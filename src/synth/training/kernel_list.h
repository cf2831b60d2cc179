#pragma once

#include <utility>

#include "synth/training/kernel.h"

namespace npuscope::synth {

using Dimensions = std::vector<std::int64_t>;

// Appends kernels, with the durations that a device like the Ascend 910B would take.
class KernelList {
 public:
  // An element-wise kernel, or any other that is bound by memory.
  KernelList& vector(std::string_view type, const std::vector<Dimensions>& inputs, const Dimensions& output,
                     std::string_view allocator = "aten::empty");
  KernelList& each(std::initializer_list<std::string_view> types, const Dimensions& shape);
  KernelList& cube(std::string_view type, const std::vector<Dimensions>& inputs, const Dimensions& output,
                   double flops, std::string_view allocator = "aten::matmul");
  KernelList& matmul(std::int64_t rows, std::int64_t inner, std::int64_t columns);
  // The gradients of that matmul's input and weight.
  KernelList& matmul_backward(std::int64_t rows, std::int64_t inner, std::int64_t columns);
  // Nothing, in a group of one.
  KernelList& collective(std::string_view kind, GroupRole group, std::int64_t ranks, std::int64_t bytes);
  KernelList& transfer(Exchange exchange, bool is_backward, std::int64_t bytes);
  // The last kernel's output stays allocated for the backward pass.
  KernelList& keep();

  Kernel& back() { return kernels_.back(); }
  Kernels take() { return std::exchange(kernels_, {}); }

 private:
  Kernels kernels_;
};

std::string shapes_text(const std::vector<Dimensions>& shapes);

}  // namespace npuscope::synth
