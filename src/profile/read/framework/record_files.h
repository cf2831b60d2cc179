#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "base/losses.h"
#include "profile/read/capture/clock.h"

// The files in FRAMEWORK: runs of records, without a header or a version.
namespace npuscope::profile::framework {

// The texts that follow a record's fixed part, by tag.
inline constexpr std::size_t kTagCount = 16;
using Texts = std::array<std::optional<std::string_view>, kTagCount>;

// Nothing unless tagged texts fill the record exactly from `fixed_size` on.
std::optional<Texts> texts_of(std::string_view record, std::size_t fixed_size);

// For bytes that are known to be long enough.
template <std::size_t Size>
Record<Size> fixed_part(std::string_view bytes) {
  return *ByteCursor(bytes).record<Size>();
}

enum class Verdict : std::uint8_t {
  taken,
  // It has a record's form, but content that cannot be.
  impossible,
  no_record,
};

struct RecordFiles {
  using Visit = std::function<Verdict(std::string_view record)>;

  std::filesystem::path folder;
  capture::Clock clock;
  Losses& losses;

  // Visits the records of a file that may be absent. Without a `size`, each states its own, and after
  // damage the next whole one is searched for.
  void read(std::string_view name, std::optional<std::size_t> size, std::string_view affects,
            const Visit& visit) const;
};

}  // namespace npuscope::profile::framework
