#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/value.h"
#include "profile/read/capture/chip.h"
#include "profile/read/capture/clock.h"
#include "profile/read/capture/record_reader.h"
#include "profile/read/capture/series.h"

namespace npuscope::profile::capture {

// The host's or one device's folder of a capture.
struct Side {
  std::filesystem::path folder;
  std::optional<std::uint32_t> device;
  const Chip* chip = nullptr;
  // info.json and sample.json.
  Value info;
  Value sample;
  // For its counter's ticks, for its monotonic nanoseconds, and for microseconds since sampling began.
  Clock clock;
  Clock monotonic_clock;
  Clock sampling_clock;
  Nanos collection_begin = 0;
  std::optional<Nanos> collection_end;
  std::vector<Series> series;

  // Of all its series of that name.
  std::uint64_t bytes(std::string_view name) const;
  // The first slice of that name, or else the data folder: the place to name in a loss.
  std::string file_of(std::string_view name) const;
  bool has_flips() const;
  // Some sampled records grew wider times in it.
  bool has_second_sample_format() const { return info["version"].text() == "2.0"; }
  // Nothing if the capture does not say.
  std::optional<int> level() const;

  // Calls `visit(bytes, series)` for each whole record of that name.
  template <class Visit>
  void for_each_record(std::string_view name, Framing framing, std::string_view affects, Losses& losses,
                       Visit visit) const {
    for (const Series& candidate : series) {
      if (candidate.name != name) continue;
      RecordReader reader(candidate, framing, affects, losses);
      for (auto bytes = reader.next(); !bytes.empty(); bytes = reader.next()) visit(bytes, candidate);
    }
  }

  // Lists records whose bytes are in place but whose content cannot be.
  void report_impossible(std::string_view name, std::uint64_t count, std::string_view affects,
                         Losses& losses) const;
};

struct Sides {
  std::optional<Side> host;
  // By id.
  std::vector<Side> devices;

  const Side& any() const { return devices.empty() ? *host : devices.front(); }
};

// The id in "device_3".
std::optional<std::uint32_t> device_of_folder(std::string_view name);

// A side that cannot be placed in time is left out and listed. Throws if none is left.
Sides open_sides(const std::filesystem::path& capture, Losses& losses);

}  // namespace npuscope::profile::capture
