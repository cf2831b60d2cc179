#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tensor/tensor_bytes.h"

namespace npuscope {

// A pickle as inert data: a call is recorded and never made. Objects refer to each other by index, so no
// depth of nesting can exhaust the stack.
class Pickle {
 public:
  enum class Kind : std::uint8_t { other, integer, text, global, sequence, call, persistent_id };

  struct Object {
    Kind kind = Kind::other;
    // Also of a boolean.
    std::int64_t integer = 0;
    // A text's content, or a global's name within its `module`.
    std::string_view text;
    std::string_view module;
    // A tuple's or list's items, a dictionary's keys and values in turn, a call's function and argument
    // tuple, or a persistent id's content.
    std::vector<std::uint32_t> items;
  };

  // The objects view `bytes`. Throws an input error for a damaged pickle, or one that no tensor needs.
  explicit Pickle(const TensorBytes& bytes);

  const Object& root() const { return objects_[root_]; }
  // An `other` object if there is no such item.
  const Object& item(const Object& parent, std::size_t index) const;

 private:
  std::vector<Object> objects_;
  std::uint32_t root_ = 0;
};

}  // namespace npuscope
