#include "dump/read/mindspore/overflow_record.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <vector>

#include "base/bytes.h"

namespace npuscope::dump::mindspore {

namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);
constexpr std::uint32_t kNewKindMagic = 0x5a5a5a5a;
constexpr std::size_t kOldKindSize = 2048;

constexpr auto kCoreStatusBits = std::to_array<std::pair<std::uint64_t, std::string_view>>({
    {0x8, "negating the lowest integer"},
    {0x10, "integer arithmetic"},
    {0x20, "floating-point arithmetic"},
    {0x80, "a negative float cast to unsigned"},
    {0x100, "narrowing to float16"},
    {0x400, "matrix accumulation"},
});

// Where one unit's report lies: its ids are the words model, stream and task.
struct UnitReport {
  std::string_view name;
  std::size_t ids;
  std::size_t status;
  bool is_core;
};

constexpr std::array kOldKindUnits = {UnitReport{"AI Core", 256, 1024 + 2 * kWord, true},
                                      UnitReport{"DHA atomic add", 0, 512, false},
                                      UnitReport{"L2 atomic add", 128, 768, false}};
// By the header's unit number. The words follow six 32-bit fields, and five of them precede each unit's own.
constexpr std::size_t kNewKindIds = 24, kNewKindTail = kNewKindIds + 5 * kWord;
constexpr std::array kNewKindUnits = {
    UnitReport{"AI Core", kNewKindIds, kNewKindTail + 5 * kWord, true},
    UnitReport{"AI Vector Core", kNewKindIds, kNewKindTail + 5 * kWord, true},
    UnitReport{"AI CPU", kNewKindIds, kNewKindTail + 2 * kWord, false},
    UnitReport{"SDMA", kNewKindIds, kNewKindTail + 4 * kWord, false}};

std::uint64_t word_at(std::string_view payload, std::size_t offset) {
  return ByteCursor(payload.substr(std::min(offset, payload.size()))).read<std::uint64_t>().value_or(0);
}

std::optional<DeviceOverflow> read_report(std::string_view payload, const UnitReport& unit) {
  const std::uint64_t status = word_at(payload, unit.status);
  if (status == 0) return std::nullopt;
  std::vector<std::string> causes;
  for (const auto& [bit, meaning] : kCoreStatusBits) {
    if (unit.is_core && (status & bit) != 0) causes.emplace_back(meaning);
  }
  if (causes.empty()) causes.push_back(fmt::format("status {:#x}", status));
  return DeviceOverflow{.task = static_cast<std::uint32_t>(word_at(payload, unit.ids + 2 * kWord)),
                        .stream = static_cast<std::uint32_t>(word_at(payload, unit.ids + kWord)),
                        .cause = fmt::format("{}: {}", unit.name, fmt::join(causes, ", "))};
}

}  // namespace

std::optional<DeviceOverflow> read_overflow_payload(std::string_view payload) {
  const auto header = ByteCursor(payload).record<kNewKindIds>();
  if (header && header->get<std::uint32_t, 0>() == kNewKindMagic) {
    const auto unit = header->get<std::uint32_t, 12>();
    return unit < kNewKindUnits.size() ? read_report(payload, kNewKindUnits[unit]) : std::nullopt;
  }
  if (payload.size() != kOldKindSize) return std::nullopt;
  for (const UnitReport& unit : kOldKindUnits) {
    if (auto overflow = read_report(payload, unit)) return overflow;
  }
  return std::nullopt;
}

}  // namespace npuscope::dump::mindspore
