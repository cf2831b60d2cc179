#include "profile/read/capture/side.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "io/folder.h"
#include "io/json_reader.h"

namespace npuscope::profile::capture {

namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kFirstDriverWithFlips = 0x072211;
// The year 2100. Keeps sums of times far from overflow.
constexpr std::int64_t kLatestNanos = 4'102'444'800'000'000'000;

// The "name: number" lines of a start log.
Value read_start_log(const fs::path& path) {
  require_readable(path);
  Value fields;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const auto parts = split(line, ':');
    if (parts.size() == 2) fields.set(trim(parts[0]), parts[1]);
  }
  return fields;
}

// A side's small files. Those about the host are the same on every side, so a lost one is taken from another.
class Metadata {
 public:
  Metadata(const Side& side, const std::vector<Side>& all, Losses& losses)
      : side_(side), all_(all), losses_(losses) {}

  static fs::path path_of(const Side& side, std::string_view name) {
    const bool has_suffix = side.device && name != "sample.json";
    return side.folder / (has_suffix ? fmt::format("{}.{}", name, *side.device) : std::string(name));
  }

  // Missing if no side has it.
  Value read(std::string_view name, std::string_view needed_key, bool may_borrow = true) const {
    try {
      return read_from(side_, name, needed_key);
    } catch (const Error& error) {
      losses_.add({"missing_metadata",
                   1,
                   "file",
                   path_of(side_, name),
                   {},
                   error.what(),
                   may_borrow ? "nothing, if another folder of the capture has a copy" : "this device"});
    }
    for (const Side& other : all_) {
      try {
        if (may_borrow) return read_from(other, name, needed_key);
      } catch (const Error&) {
        continue;
      }
    }
    return {};
  }

  std::int64_t number(const Value& file, std::string_view name, std::string_view key,
                      std::int64_t most) const {
    const auto value = file[key].integer();
    if (value && *value >= 0 && *value <= most) return *value;
    throw input_error(path_of(side_, name),
                      fmt::format("is missing or has no usable {}, without which no time "
                                  "can be worked out; copy the whole PROF_* folder",
                                  key));
  }

 private:
  static Value read_from(const Side& side, std::string_view name, std::string_view needed_key) {
    const fs::path path = path_of(side, name);
    Value content = name.ends_with(".log") ? read_start_log(path) : read_json(path);
    if (!needed_key.empty() && content[needed_key].is_missing()) {
      throw input_error(path, fmt::format("has no {}", needed_key));
    }
    return content;
  }

  const Side& side_;
  const std::vector<Side>& all_;
  Losses& losses_;
};

std::optional<double> megahertz(const Value& field) {
  const auto value = field.real();
  return value && *value >= 0.001 && *value < 1e6 ? value : std::nullopt;
}

void read_clock(Side& side, const Metadata& metadata) {
  constexpr std::int64_t kAny = std::numeric_limits<std::int64_t>::max();
  const Value start = metadata.read("start_info", "collectionTimeBegin");
  side.collection_begin =
      1000 * metadata.number(start, "start_info", "collectionTimeBegin", kLatestNanos / 1000);
  const Nanos wall_offset =
      side.collection_begin - metadata.number(start, "start_info", "clockMonotonicRaw", kLatestNanos);

  const Value host_log = metadata.read("host_start.log", "clock_monotonic_raw");
  const auto host_mhz = megahertz(side.info["CPU"].at(0)["Frequency"]);
  const auto lag_ticks = static_cast<std::int32_t>(host_log["cntvct_diff"].integer().value_or(0));
  const Nanos anchor = wall_offset +
                       metadata.number(host_log, "host_start.log", "clock_monotonic_raw", kLatestNanos) +
                       static_cast<Nanos>(lag_ticks * 1000.0 / host_mhz.value_or(1000));
  side.sampling_clock = Clock(0, anchor, 1);
  side.monotonic_clock = Clock(anchor - wall_offset, anchor, 1000);
  if (side.device) {
    const auto device_mhz = megahertz(side.info["DeviceInfo"].at(0)["hwts_frequency"]);
    if (!device_mhz) {
      throw input_error(Metadata::path_of(side, "info.json"),
                        "is missing or has no hwts_frequency, the device's clock rate");
    }
    const Value device_log = metadata.read("dev_start.log", "cntvct", /*may_borrow=*/false);
    side.clock = Clock(metadata.number(device_log, "dev_start.log", "cntvct", kAny), anchor, *device_mhz);
    side.monotonic_clock = Clock(device_log["clock_monotonic_raw"].integer().value_or(0), anchor, 1000);
  } else if (host_mhz && *host_mhz != 1000) {
    side.clock = Clock(metadata.number(host_log, "host_start.log", "cntvct", kAny), anchor, *host_mhz);
  } else {
    // The host's records hold monotonic nanoseconds already.
    side.clock = side.monotonic_clock;
  }
}

void read_end(Side& side, Losses& losses) {
  const fs::path path = Metadata::path_of(side, "end_info");
  try {
    const auto end_us = read_json(path)["collectionTimeEnd"].integer();
    if (end_us && *end_us > 0 && *end_us < kLatestNanos / 1000) side.collection_end = *end_us * 1000;
  } catch (const Error&) {
    losses.add({"unfinished_capture",
                1,
                "file",
                path,
                {},
                "the profiler did not finish, as after a crash or a kill",
                "whatever it had not yet written"});
  }
}

void read_metadata(Side& side, const Metadata& metadata, Losses& losses) {
  side.info = metadata.read("info.json", "platform_version");
  side.sample = metadata.read("sample.json", "");
  const fs::path info_path = Metadata::path_of(side, "info.json");
  const auto version = side.info["platform_version"].integer();
  if (!version) throw input_error(info_path, "is missing or names no chip; copy the whole PROF_* folder");
  side.chip = find_chip(*version);
  if (side.chip == nullptr) {
    throw input_error(info_path,
                      fmt::format("platform_version {} is a chip that npuscope cannot read", *version));
  }
  read_clock(side, metadata);
  read_end(side, losses);
}

}  // namespace

std::uint64_t Side::bytes(std::string_view name) const {
  std::uint64_t total = 0;
  for (const Series& candidate : series) total += candidate.name == name ? candidate.size() : 0;
  return total;
}

std::string Side::file_of(std::string_view name) const {
  const auto found = std::ranges::find(series, name, &Series::name);
  return found == series.end() ? folder / "data" : found->slices.front().path;
}

bool Side::has_flips() const {
  return chip->logs_flips && info["drvVersion"].integer().value_or(0) >= kFirstDriverWithFlips;
}

std::optional<int> Side::level() const {
  const std::string_view text =
      sample["profLevel"].is_missing() ? sample["prof_level"].text() : sample["profLevel"].text();
  return text.starts_with('l') ? parse_number<int>(text.substr(text.size() - 1)) : std::nullopt;
}

void Side::report_impossible(std::string_view name, std::uint64_t count, std::string_view affects,
                             Losses& losses) const {
  losses.add({"impossible_record",
              count,
              "record",
              file_of(name),
              {},
              "a time or a count in these records cannot be true",
              std::string(affects)});
}

std::optional<std::uint32_t> device_of_folder(std::string_view name) {
  constexpr std::string_view kPrefix = "device_";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  return parse_number<std::uint16_t>(name.substr(kPrefix.size()));
}

Sides open_sides(const fs::path& capture, Losses& losses) {
  std::vector<Side> found;
  for (const FolderEntry& entry : list_folder(capture)) {
    const auto device = device_of_folder(entry.name);
    if (entry.is_folder && (device || entry.name == "host")) found.push_back({capture / entry.name, device});
  }
  Sides sides;
  std::optional<Error> first_failure;
  for (Side side : found) {
    try {
      require_readable(side.folder);
      if (fs::exists(side.folder / "data")) require_readable(side.folder / "data");
      side.series = list_series(side.folder / "data");
      read_metadata(side, Metadata(side, found, losses), losses);
    } catch (const std::runtime_error& error) {
      losses.add({"unreadable_folder", 1, "folder", side.folder, {}, error.what(), "all that it holds"});
      if (!first_failure) first_failure.emplace(ErrorKind::input, error.what());
      continue;
    }
    (side.device ? sides.devices.emplace_back() : sides.host.emplace()) = std::move(side);
  }
  const auto has_data = [](const Side& side) {
    return std::ranges::any_of(side.series, [](const Series& series) { return series.size() > 0; });
  };
  if (std::ranges::any_of(sides.devices, has_data) || (sides.host && has_data(*sides.host))) return sides;
  throw first_failure.value_or(input_error(
      capture,
      "has a capture's metadata but no data slices; the run recorded nothing, or they were cleared"));
}

}  // namespace npuscope::profile::capture
