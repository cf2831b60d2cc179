#include "tensor/gather.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace npuscope {

namespace {

// How many indices from `index` on are a constant stride apart.
std::int64_t even_run(const Axis& axis, std::int64_t index) {
  const std::int64_t rest = axis.size - index;
  return axis.tile == 0 ? rest : std::min(rest, axis.tile - (index + axis.skipped) % axis.tile);
}

// Goes through a few columns of all rows at a time. The rows of a transposed matrix share cache lines.
template <std::size_t Size>
void copy_rows(const char* from, std::int64_t rows, std::int64_t row_stride, std::int64_t columns,
               std::int64_t column_stride, char* out) {
  const std::int64_t band = column_stride == 1 || rows == 1 ? columns : 8;
  for (std::int64_t first = 0; first < columns; first += band) {
    const std::int64_t width = std::min(band, columns - first);
    for (std::int64_t row = 0; row < rows; ++row) {
      const char* const source = from + (row * row_stride + first * column_stride) * Size;
      char* const target = out + (row * columns + first) * Size;
      if (column_stride == 1) {
        std::memcpy(target, source, width * Size);
        continue;
      }
      for (std::int64_t column = 0; column < width; ++column) {
        std::memcpy(target + column * Size, source + column * column_stride * Size, Size);
      }
    }
  }
}

template <std::size_t Size>
void gather_of_size(const char* base, std::span<const Axis> axes, std::int64_t first, std::int64_t count,
                    char* out) {
  const Axis& inner = axes.back();
  const std::span<const Axis> outer = axes.first(axes.size() - 1);
  std::int64_t column = first % inner.size;
  first /= inner.size;
  std::array<std::int64_t, kMostAxes> index;
  std::int64_t row_offset = 0;
  for (std::size_t axis = outer.size(); axis-- > 0; first /= outer[axis].size) {
    index[axis] = first % outer[axis].size;
    row_offset += outer[axis].offset(index[axis]);
  }
  while (count > 0) {
    const std::int64_t columns = std::min(count, even_run(inner, column));
    const bool takes_rows = columns == inner.size && !outer.empty();
    const std::int64_t rows =
        takes_rows ? std::min(count / columns, even_run(outer.back(), index[outer.size() - 1])) : 1;
    copy_rows<Size>(base + (row_offset + inner.offset(column)) * Size, rows,
                    takes_rows ? outer.back().stride : 0, columns, inner.stride, out);
    out += rows * columns * Size;
    count -= rows * columns;
    column = (column + columns) % inner.size;
    std::int64_t carry = column == 0 ? rows : 0;
    for (std::size_t axis = outer.size(); carry > 0 && axis-- > 0;) {
      row_offset -= outer[axis].offset(index[axis]);
      index[axis] = index[axis] + carry == outer[axis].size ? 0 : index[axis] + carry;
      row_offset += outer[axis].offset(index[axis]);
      carry = index[axis] == 0 ? 1 : 0;
    }
  }
}

}  // namespace

void gather(const char* base, std::span<const Axis> axes, std::size_t size, std::int64_t first,
            std::int64_t count, char* out) {
  const auto copy = size == 1   ? gather_of_size<1>
                    : size == 2 ? gather_of_size<2>
                    : size == 4 ? gather_of_size<4>
                    : size == 8 ? gather_of_size<8>
                                : gather_of_size<16>;
  copy(base, axes, first, count, out);
}

}  // namespace npuscope
