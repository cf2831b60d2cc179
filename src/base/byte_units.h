#pragma once

namespace npuscope {

inline constexpr double kKibibyte = 1 << 10;
inline constexpr double kMebibyte = 1 << 20;

}  // namespace npuscope
