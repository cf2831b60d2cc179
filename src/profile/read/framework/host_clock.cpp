#include "profile/read/framework/host_clock.h"

#include "base/error.h"
#include "io/decimal_text.h"
#include "io/json_reader.h"
#include "profile/read/capture/side.h"

namespace npuscope::profile::framework {

namespace {

using capture::Clock;

constexpr double kNanosecondMhz = 1000;

// One moment on two clocks.
struct Moment {
  Nanos monotonic = 0;
  Nanos wall = 0;
};

std::optional<Nanos> time_of(const Value& value) {
  const auto time = value.integer();
  return time && *time >= 0 && *time <= kLatestTime ? time : std::nullopt;
}

std::optional<Moment> moment_of(const Value& monotonic, const Value& wall) {
  const auto first = time_of(monotonic);
  const auto second = time_of(wall);
  return first && second ? std::optional(Moment{*first, *second}) : std::nullopt;
}

std::optional<Clock> counter_clock(const Value& start, Moment known) {
  constexpr double kSlowestMhz = 0.001;
  const auto monotonic = time_of(start["start_monotonic"]);
  const auto ticks = start["start_cnt"].integer();
  const double mhz = start["freq"].real().value_or(0);
  if (!monotonic || !ticks || !(mhz >= kSlowestMhz)) return std::nullopt;
  const Nanos wall = known.wall - known.monotonic + *monotonic;
  return wall >= 0 && wall <= kLatestTime ? std::optional(Clock(*ticks, wall, mhz)) : std::nullopt;
}

}  // namespace

std::optional<Clock> host_clock(const Value& info, const std::filesystem::path& capture) {
  const Value& start = info["start_info"];
  const bool* const stated = std::get_if<bool>(&start["syscnt_enable"].data());
  const bool is_counter = stated != nullptr && *stated;
  auto known = moment_of(info["end_info"]["MonotonicTimeEnd"], info["end_info"]["collectionTimeEnd"]);
  try {
    Losses listed_already;
    const auto host = capture.empty() ? std::nullopt : capture::open_sides(capture, listed_already).host;
    if (host) {
      const bool has_counter = host->info["CPU"].at(0)["Frequency"].real().value_or(0) > 0;
      if (info.is_missing() || has_counter == is_counter) return host->clock;
      known = moment_of(read_json(host->folder / "start_info")["clockMonotonicRaw"], host->collection_begin);
    }
  } catch (const Error& error) {
    // Reading the capture has listed the file, and the framework's own readings remain.
    if (error.kind() != ErrorKind::input) throw;
  }
  if (!known) return std::nullopt;
  return is_counter ? counter_clock(start, *known) : Clock(known->monotonic, known->wall, kNanosecondMhz);
}

}  // namespace npuscope::profile::framework
