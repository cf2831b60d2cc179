#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/table.h"
#include "profile/profile.h"

// What a timeline shows, whichever file it goes to. Events are computed when a writer asks, on any
// thread, so a timeline costs little memory of its own. It refers to its profile.
namespace npuscope::profile::timeline {

// The events of all sources, numbered through.
using EventId = std::uint32_t;

struct Process {
  std::string name;
  // The vendor's "pid".
  std::uint32_t id = 0;
  int sort_index = 0;
  // Absent for the host.
  std::optional<std::uint32_t> device;
};

struct Track {
  // In `Timeline::processes`.
  std::uint32_t process = 0;
  // The vendor's "tid".
  std::int64_t id = 0;
  std::string name;
  // Without one, tracks go by id.
  std::optional<std::int64_t> sort_index;
};

struct Place {
  // In `Timeline::tracks`. kNone leaves the row out.
  std::uint32_t track = kNone;
  Nanos start = 0;
  Nanos duration = 0;
};

inline constexpr std::size_t kMostArguments = 32;

struct Content {
  std::string_view name;
  // By key, and all missing to begin with. Those that stay so are left out.
  std::array<Cell, kMostArguments> arguments;
  // For text that is computed.
  TextStore store;
};

// Events of one kind. Those of a track should come by start, an enclosing one first.
struct Source {
  std::size_t row_count = 0;
  // Chrome's "cat", if any.
  std::string category;
  std::vector<std::string> keys;
  // Is called several times for each row, so keep it cheap.
  std::function<Place(std::size_t row)> place;
  std::function<void(std::size_t row, Content& content)> describe;
  // Rows are samples rather than slices: the track's name names the counter, and each key a series.
  bool is_counter = false;
  // The id of its first row, which `Timeline::add` sets.
  EventId first = 0;
};

struct FlowKind {
  std::string category;
  // If empty, the vendor's form is msprof's: the id is text, and the name is the category and the id.
  std::string name;
};

// From the start of one event to the start of another. Only the vendor's form shows one that lacks an end,
// and there the arrows of one kind, source and id share their start.
struct Arrow {
  EventId from = kNone;
  EventId to = kNone;
  std::uint64_t vendor_id = 0;
  // In `Timeline::flow_kinds`.
  std::uint32_t kind = 0;
};

struct Timeline {
  std::vector<Process> processes;
  std::vector<Track> tracks;
  std::vector<Source> sources;
  std::vector<FlowKind> flow_kinds;
  std::vector<Arrow> arrows;

  // Each returns the index of what it added; for a source, that is the id of its first event.
  // A process is added once, however often it is given. Those and tracks that stay empty are not written.
  std::uint32_t add(Process process);
  std::uint32_t add(Track track);
  std::uint32_t add(FlowKind kind);
  EventId add(Source source);

  std::size_t event_count() const;
  const Source& source_of(EventId event) const;
  Place place_of(EventId event) const;
};

// A process numbered as msprof would.
Process vendor_process(const Profile& profile, std::string name, int sort_index,
                       std::optional<std::uint32_t> device = std::nullopt);

}  // namespace npuscope::profile::timeline
