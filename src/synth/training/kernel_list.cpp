#include "synth/training/kernel_list.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

namespace npuscope::synth {

namespace {

constexpr double kFlopsPerNanosecond = 220e3;
constexpr double kMemoryBytesPerNanosecond = 1100;
constexpr double kLinkBytesPerNanosecond = 20;
constexpr Nanos kKernelLatency = 1500;
constexpr Nanos kLinkLatency = 15000;
constexpr std::int64_t kElementBytes = 2;

std::int64_t bytes_of(const Dimensions& shape) {
  return std::accumulate(shape.begin(), shape.end(), kElementBytes, std::multiplies());
}

Kernel exchange_of(std::string_view kind, Exchange exchange, GroupRole group, std::int64_t bytes) {
  return {.type = std::string(kind),
          .core = "COMMUNICATION",
          .duration = kLinkLatency + static_cast<Nanos>(static_cast<double>(bytes) / kLinkBytesPerNanosecond),
          .bytes = bytes,
          .exchange = exchange,
          .group = group};
}

}  // namespace

std::string shapes_text(const std::vector<Dimensions>& shapes) {
  std::vector<std::string> texts;
  texts.reserve(shapes.size());
  for (const Dimensions& shape : shapes) texts.push_back(fmt::format("{}", fmt::join(shape, ",")));
  return fmt::format("{}", fmt::join(texts, ";"));
}

KernelList& KernelList::vector(std::string_view type, const std::vector<Dimensions>& inputs,
                               const Dimensions& output, std::string_view allocator) {
  std::int64_t moved = bytes_of(output);
  for (const Dimensions& input : inputs) moved += bytes_of(input);
  kernels_.push_back({
      .type = std::string(type),
      .core = "AI_VECTOR_CORE",
      .input_shapes = shapes_text(inputs),
      .output_shape = shapes_text({output}),
      .allocator = allocator,
      .duration = kKernelLatency + static_cast<Nanos>(static_cast<double>(moved) / kMemoryBytesPerNanosecond),
      .bytes = bytes_of(output),
  });
  return *this;
}

KernelList& KernelList::each(std::initializer_list<std::string_view> types, const Dimensions& shape) {
  for (const std::string_view type : types) vector(type, {shape}, shape);
  return *this;
}

KernelList& KernelList::cube(std::string_view type, const std::vector<Dimensions>& inputs,
                             const Dimensions& output, double flops, std::string_view allocator) {
  vector(type, inputs, output, allocator);
  back().core = "AI_CORE";
  back().duration =
      std::max(back().duration, kKernelLatency + static_cast<Nanos>(flops / kFlopsPerNanosecond));
  return *this;
}

KernelList& KernelList::matmul(std::int64_t rows, std::int64_t inner, std::int64_t columns) {
  return cube("MatMulV3", {{rows, inner}, {columns, inner}}, {rows, columns},
              2 * static_cast<double>(rows * inner) * static_cast<double>(columns));
}

KernelList& KernelList::matmul_backward(std::int64_t rows, std::int64_t inner, std::int64_t columns) {
  const Dimensions weight{columns, inner};
  return matmul(rows, columns, inner).matmul(columns, rows, inner).vector("Add", {weight, weight}, weight);
}

KernelList& KernelList::collective(std::string_view kind, GroupRole group, std::int64_t ranks,
                                   std::int64_t bytes) {
  if (ranks == 1) return *this;
  const std::int64_t rounds = kind == "allReduce" ? 2 : 1;
  kernels_.push_back(exchange_of(kind, Exchange::collective, group, rounds * (bytes - bytes / ranks)));
  return *this;
}

KernelList& KernelList::transfer(Exchange exchange, bool is_backward, std::int64_t bytes) {
  kernels_.push_back(
      exchange_of(exchange == Exchange::send ? "send" : "receive", exchange, GroupRole::pp, bytes));
  back().is_backward = is_backward;
  return *this;
}

KernelList& KernelList::keep() {
  back().retained = back().bytes;
  return *this;
}

}  // namespace npuscope::synth
