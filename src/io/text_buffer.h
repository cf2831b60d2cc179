#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace npuscope {

// Where a writer's output goes.
using Sink = std::function<void(std::string_view)>;

// Builds text in a string that it never shrinks, so that reusing the string costs nothing.
class TextBuffer {
 public:
  explicit TextBuffer(std::string& storage)
      : storage_(storage), next_(storage.data()), limit_(next_ + storage.size()) {}

  // Room for `count` more bytes. Write there, then pass the end to `advance_to`.
  char* reserve(std::size_t count) {
    if (static_cast<std::size_t>(limit_ - next_) < count) [[unlikely]] {
      const std::size_t used = text().size();
      storage_.resize(2 * (used + count));
      next_ = storage_.data() + used;
      limit_ = storage_.data() + storage_.size();
    }
    return next_;
  }
  void advance_to(char* end) { next_ = end; }

  void put(char character) {
    *reserve(1) = character;
    ++next_;
  }
  void put(std::string_view bytes) {
    char* const start = reserve(bytes.size());
    next_ = start + bytes.copy(start, bytes.size());
  }

  std::string_view text() const { return {storage_.data(), next_}; }
  void clear() { next_ = storage_.data(); }

 private:
  std::string& storage_;
  char* next_;
  char* limit_;
};

}  // namespace npuscope
