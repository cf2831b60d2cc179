#include "tensor/device_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/text.h"

namespace npuscope {

namespace {

// The rows of a fractal.
constexpr std::int64_t kFractalRows = 16;

// A layout names its host axes, and then its device axes from the outermost. Among those, a capital is
// that host axis whole, 'n' is N padded to whole fractals, '1' is the tile of C and '0' the place in it.
struct TiledLayout {
  std::string_view name;
  std::string_view host;
  std::string_view device;
};

// FRACTAL_NZ stores each matrix of a batch so, with its rows as N and its columns as C.
constexpr std::string_view kMatrixAxes = "NC";

constexpr auto kTiledLayouts = std::to_array<TiledLayout>({
    {"nc1hwc0", "NCHW", "N1HW0"},
    {"nc1hwc0_c04", "NCHW", "N1HW0"},
    {"fractal_z", "NCHW", "1HWn0"},
    {"fracz", "NCHW", "1HWn0"},
    {"fractal_nz", kMatrixAxes, "1n0"},
    {"ndc1hwc0", "NCDHW", "ND1HW0"},
    {"fractal_z_3d", "NCDHW", "D1HWn0"},
    {"c1hwncoc0", "NCHW", "1HWN00"},
});

const TiledLayout* find_layout(std::string_view format) {
  const auto found = std::ranges::find(kTiledLayouts, to_lower(format), &TiledLayout::name);
  return found == kTiledLayouts.end() ? nullptr : &*found;
}

std::int64_t tiles_for(std::int64_t size, std::int64_t tile) { return (size + tile - 1) / tile; }

struct Placement {
  std::vector<Axis> axes;
  // Padding included.
  std::int64_t stored = 1;
};

// `sizes` has a length for each host axis of the layout. Nothing if the padded size is impossible.
std::optional<Placement> place(const TiledLayout& layout, const Shape& sizes, std::int64_t tile) {
  Placement placement;
  for (const std::int64_t size : sizes) placement.axes.push_back({size, 0});
  for (auto part = layout.device.rbegin(); part != layout.device.rend(); ++part) {
    const char letter = *part == 'n' ? 'N' : *part == '0' || *part == '1' ? 'C' : *part;
    Axis& axis = placement.axes[layout.host.find(letter)];
    std::int64_t length = axis.size;
    if (*part == '1') {
      axis.tile = tile;
      axis.tile_stride = placement.stored;
      length = tiles_for(axis.size, tile);
    } else {
      axis.stride += placement.stored;
      if (*part == '0') length = tile;
      if (*part == 'n') length = tiles_for(axis.size, kFractalRows) * kFractalRows;
    }
    const auto stored = element_count(std::array{placement.stored, length});
    if (!stored) return std::nullopt;
    placement.stored = *stored;
  }
  return placement;
}

std::optional<Placement> place_matrices(const TiledLayout& layout, const Shape& host_shape,
                                        std::int64_t tile) {
  const std::size_t rank = std::min(host_shape.size(), kMatrixAxes.size());
  Shape sizes(host_shape.end() - rank, host_shape.end());
  sizes.insert(sizes.begin(), kMatrixAxes.size() - rank, 1);
  auto placement = place(layout, sizes, tile);
  if (!placement) return std::nullopt;
  std::vector<Axis>& axes = placement->axes;
  axes.erase(axes.begin(), axes.end() - rank);
  for (auto size = host_shape.rbegin() + rank; size != host_shape.rend(); ++size) {
    axes.insert(axes.begin(), {*size, placement->stored});
    const auto stored = element_count(std::array{placement->stored, *size});
    if (!stored) return std::nullopt;
    placement->stored = *stored;
  }
  return placement;
}

// A shape of lower rank than the layout's stands for C and the axes after it.
std::optional<Placement> place_channels(const TiledLayout& layout, const Shape& host_shape,
                                        std::int64_t tile) {
  if (host_shape.size() > layout.host.size()) return std::nullopt;
  const std::size_t first = host_shape.size() < layout.host.size() ? 1 : 0;
  Shape sizes(layout.host.size(), 1);
  std::ranges::copy(host_shape, sizes.begin() + first);
  auto placement = place(layout, sizes, tile);
  if (placement) {
    placement->axes.erase(placement->axes.begin(), placement->axes.begin() + first);
    placement->axes.resize(host_shape.size());
  }
  return placement;
}

// Several groups share one ordinary fractal weight, along its diagonal. No strides can describe that.
std::optional<Tensor> gather_groups(const TiledLayout& layout, const Tensor& stored, const Shape& host_shape,
                                    std::int64_t tile, std::int64_t groups) {
  if (host_shape.size() != layout.host.size() || host_shape[0] % groups != 0) return std::nullopt;
  const std::int64_t filters = host_shape[0] / groups;
  const std::int64_t channels = host_shape[1];
  const std::int64_t sharing = std::min(
      groups, std::lcm(tile / std::gcd(channels, tile), kFractalRows / std::gcd(filters, kFractalRows)));
  Shape sizes = host_shape;
  sizes[0] = sharing * filters;
  sizes[1] = sharing * channels;
  const auto shared = place(layout, sizes, tile);
  if (!shared || element_count(std::array{shared->stored, tiles_for(groups, sharing)}) != stored.count()) {
    return std::nullopt;
  }
  const TensorBytes bytes = stored.row_major_bytes();
  std::string elements;
  std::string scratch;
  for (std::int64_t group = 0; group < groups; ++group) {
    const Tensor weight =
        Tensor::of_axes(bytes, stored.dtype(), shared->axes, group / sharing * shared->stored)
            .narrowed(0, group % sharing * filters, filters)
            .narrowed(1, group % sharing * channels, channels);
    elements += weight.elements(0, weight.count(), scratch);
  }
  return Tensor(TensorBytes::owned(std::move(elements)), stored.dtype(), host_shape);
}

std::optional<Tensor> untile(const TiledLayout& layout, const Tensor& stored, const Shape& host_shape,
                             std::int64_t groups) {
  const auto count = element_count(host_shape);
  if (count == 0) return Tensor(TensorBytes(), stored.dtype(), host_shape);
  if (!count || stored.count() < *count) return std::nullopt;
  const std::int64_t tile = stored.axes().empty() ? 1 : stored.axes().back().size;
  const bool is_matrix = layout.host == kMatrixAxes;
  if (groups > 1 && !is_matrix && contains(layout.device, "n")) {
    return gather_groups(layout, stored, host_shape, tile, groups);
  }
  auto placement =
      is_matrix ? place_matrices(layout, host_shape, tile) : place_channels(layout, host_shape, tile);
  if (!placement || placement->stored != stored.count()) return std::nullopt;
  return Tensor::of_axes(stored.row_major_bytes(), stored.dtype(), std::move(placement->axes));
}

Tensor channels_first(const Tensor& stored, std::string_view format) {
  const std::string letters = to_lower(format);
  const std::string_view host = stored.axes().size() == 5 ? "ncdhw" : "nchw";
  if (stored.axes().size() != host.size() || !std::ranges::is_permutation(letters, host)) return stored;
  std::vector<std::size_t> order;
  for (const char letter : host) order.push_back(letters.find(letter));
  return stored.permuted(order);
}

}  // namespace

bool is_tiled_format(std::string_view format) { return find_layout(format) != nullptr; }

Tensor to_host_layout(const TensorBytes& bytes, DType dtype, std::string_view format,
                      const Shape& device_shape, const Shape& host_shape, std::int64_t groups) {
  return to_host_layout(Tensor(bytes, dtype, device_shape), format, host_shape, groups);
}

Tensor to_host_layout(const Tensor& stored, std::string_view format, const Shape& host_shape,
                      std::int64_t groups) {
  // It was converted before it was written.
  if (stored.shape() == host_shape) return stored;
  const TiledLayout* const layout = find_layout(format);
  if (layout == nullptr) return channels_first(stored, format);
  if (auto tensor = untile(*layout, stored, host_shape, groups)) return *std::move(tensor);
  throw stored.row_major_bytes().error(fmt::format("has shape {} in format {}, which cannot hold shape {}",
                                                   shape_text(stored.shape()), format,
                                                   shape_text(host_shape)));
}

}  // namespace npuscope
