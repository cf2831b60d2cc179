#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

// Finds the punctuation of text formats 64 bytes at a time. Bit i of a mask stands for byte i.
namespace npuscope {

class ByteBlock {
 public:
  static constexpr std::size_t kSize = 64;

  // The first bytes of `text`, padded with zeros.
  explicit ByteBlock(std::string_view text) {
    if (text.size() >= kSize) [[likely]] {
      std::memcpy(parts_.data(), text.data(), kSize);
    } else {
      parts_ = {};
      text.copy(reinterpret_cast<char*>(parts_.data()), kSize);
    }
  }

  std::uint64_t equal(char byte) const {
    return bits(parts_[0] == byte) | bits(parts_[1] == byte) << 16 | bits(parts_[2] == byte) << 32 |
           bits(parts_[3] == byte) << 48;
  }

 private:
  using Part [[gnu::vector_size(16)]] = char;

  template <class Matches>
  static std::uint64_t bits(Matches matches) {
#ifdef __SSE2__
    return static_cast<std::uint32_t>(__builtin_ia32_pmovmskb128(reinterpret_cast<Part>(matches)));
#else
    // The product gathers a word's eight top bits in its highest byte.
    constexpr std::uint64_t kTopBits = 0x8080808080808080;
    constexpr std::uint64_t kGather = 0x0002040810204081;
    std::array<std::uint64_t, 2> words;
    std::memcpy(words.data(), &matches, sizeof(words));
    return (words[0] & kTopBits) * kGather >> 56 | (words[1] & kTopBits) * kGather >> 56 << 8;
#endif
  }

  std::array<Part, 4> parts_;
};

// The bytes from each opening quote up to its closing one. `previous` is the result for the block before.
inline std::uint64_t between_pairs(std::uint64_t quotes, std::uint64_t previous) {
#pragma GCC unroll 6
  for (int shift = 1; shift < 64; shift *= 2) quotes ^= quotes << shift;
  return quotes ^ (0 - (previous >> 63));
}

}  // namespace npuscope
