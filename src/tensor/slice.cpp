#include "tensor/slice.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace npuscope {

namespace {

std::int64_t parse_index(std::string_view text, std::int64_t length) {
  const auto index = parse_number<std::int64_t>(trim(text));
  if (!index) {
    throw usage_error(
        fmt::format("'{}' is no index; write a slice like [0, :, 2:10], without steps", trim(text)));
  }
  return *index < 0 ? *index + length : *index;
}

SliceAxis parse_axis(std::string_view text, std::int64_t length) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) {
    const std::int64_t index = parse_index(text, length);
    if (index < 0 || index >= length) {
      throw usage_error(fmt::format("index {} lies outside an axis of length {}", trim(text), length));
    }
    return {index, 1, false};
  }
  const auto bound = [&](std::string_view part, std::int64_t fallback) {
    return trim(part).empty() ? fallback : std::clamp<std::int64_t>(parse_index(part, length), 0, length);
  };
  const std::int64_t begin = bound(text.substr(0, colon), 0);
  return {begin, std::max(begin, bound(text.substr(colon + 1), length)) - begin};
}

}  // namespace

Slice parse_slice(std::string_view text, const Shape& shape) {
  text = trim(text);
  if (text.starts_with('[') && text.ends_with(']')) text = trim(text.substr(1, text.size() - 2));
  if (text.ends_with(',')) text.remove_suffix(1);
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() > shape.size()) {
    throw usage_error(fmt::format("the slice [{}] has more axes than shape {}", text, shape_text(shape)));
  }
  Slice slice;
  for (const std::int64_t length : shape) {
    slice.push_back(parse_axis(slice.size() < parts.size() ? parts[slice.size()] : ":", length));
  }
  return slice;
}

Tensor sliced(const Tensor& tensor, const Slice& slice) {
  Tensor result = tensor;
  for (std::size_t axis = slice.size(); axis-- > 0;) {
    result = slice[axis].is_range ? result.narrowed(axis, slice[axis].begin, slice[axis].size)
                                  : result.selected(axis, slice[axis].begin);
  }
  return result;
}

Shape index_of(const Slice& slice, std::int64_t position) {
  Shape index(slice.size());
  for (std::size_t axis = slice.size(); axis-- > 0; position /= slice[axis].size) {
    index[axis] = slice[axis].begin + position % slice[axis].size;
  }
  return index;
}

}  // namespace npuscope
