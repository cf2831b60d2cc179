#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "io/cell_text.h"
#include "profile/side_tracks.h"
#include "profile/timeline/track_ids.h"
#include "profile/timeline/tracks.h"

namespace npuscope::profile::timeline {

namespace {

const Column* find_column(const Table& table, std::string_view name) {
  const auto found = std::ranges::find(table.columns(), name, &Column::name);
  return found == table.columns().end() ? nullptr : &*found;
}

// Missing without a column.
Cell cell_of(const Column* column, std::size_t row, TextStore& store) {
  Cell cell;
  if (column != nullptr) column->fill(row, {&cell, 1}, store);
  return cell;
}

std::string text_of(const Cell& cell, const Column& column) {
  std::string storage;
  TextBuffer text(storage);
  put_cell(text, cell, column);
  return std::string(text.text());
}

// The program's own marks go under its name.
std::string process_name(const Profile& profile, const SideTrack& side) {
  const bool is_named = side.sort_index == kSortIndexOfMarks && !profile.session.process_name.empty();
  return is_named ? profile.session.process_name : std::string(side.process);
}

// "Core ID 7" for a number, and text as it is.
std::string lane_name(const SideTrack& side, const Column* column, const Cell& lane) {
  if (column == nullptr) return std::string(side.process);
  std::string text = text_of(lane, *column);
  if (std::holds_alternative<std::string_view>(lane)) return text;
  return fmt::format("{} {}", column->name == "tid" ? "Thread" : column->name, text);
}

std::vector<Place> places_of(const Profile& profile, const Table& table, const SideTrack& side,
                             Timeline& timeline) {
  const Column* devices = find_column(table, "Device_id");
  const Column* times = find_column(table, side.time);
  const Column* lanes = find_column(table, side.lane);
  const Column* durations = find_column(table, side.duration);
  std::map<std::pair<std::optional<std::uint32_t>, std::string>, std::uint32_t> tracks;
  std::vector<Place> places(table.row_count());
  for (std::size_t row = 0; row < places.size(); ++row) {
    TextStore store;
    const Cell time = cell_of(times, row, store);
    if (!std::holds_alternative<Timestamp>(time)) continue;
    const Cell device_cell = cell_of(devices, row, store);
    const Cell lane = cell_of(lanes, row, store);
    const Cell duration = cell_of(durations, row, store);
    std::optional<std::uint32_t> device;
    if (const auto* id = std::get_if<std::int64_t>(&device_cell)) device = *id;

    const auto [track, is_new] = tracks.try_emplace({device, lane_name(side, lanes, lane)});
    if (is_new) {
      const std::uint32_t process =
          timeline.add(vendor_process(profile, process_name(profile, side), side.sort_index, device));
      const auto* number = std::get_if<std::int64_t>(&lane);
      const std::int64_t id = side.duration.empty() ? 0
                              : number != nullptr
                                  ? *number
                                  : std::ranges::count(timeline.tracks, process, &Track::process);
      track->second = timeline.add(Track{process, id, track->first.second});
    }
    const auto* length = std::get_if<Duration>(&duration);
    places[row] = {track->second, std::get<Timestamp>(time).ns, length == nullptr ? 0 : length->ns};
  }
  return places;
}

std::vector<const Column*> arguments_of(const Table& table, const SideTrack& side) {
  const std::array<std::string_view, 4> shown = {"Device_id", side.time, side.duration, side.name};
  std::vector<const Column*> columns;
  for (const Column& column : table.columns()) {
    const bool is_argument = side.duration.empty() ? std::ranges::count(side.counters, column.name) > 0
                                                   : std::ranges::count(shown, column.name) == 0;
    if (is_argument && columns.size() < kMostArguments) columns.push_back(&column);
  }
  return columns;
}

// A range that was marked on a stream appears again where the stream reached it, with an arrow.
void add_marks_on_device(const Table& table, EventId first_mark, Timeline& timeline) {
  const Column* starts = find_column(table, "Device Start_time(us)");
  const Column* ends = find_column(table, "Device End_time(us)");
  const Source& marks = timeline.source_of(first_mark);
  std::vector<Place> places(table.row_count());
  std::uint32_t track = kNone;
  const std::uint32_t kind = timeline.add(FlowKind{"MsTx"});
  for (std::uint32_t row = 0; row < places.size(); ++row) {
    TextStore store;
    const Cell start = cell_of(starts, row, store);
    const Cell end = cell_of(ends, row, store);
    if (!std::holds_alternative<Timestamp>(start) || !std::holds_alternative<Timestamp>(end)) continue;
    if (track == kNone)
      track = timeline.add(Track{timeline.tracks[marks.place(row).track].process, 0, "On the device"});
    const Nanos time = std::get<Timestamp>(start).ns;
    places[row] = {track, time, std::get<Timestamp>(end).ns - time};
    // Launches have the multiples of 2^32 as their ids.
    timeline.arrows.push_back(
        {first_mark + row, static_cast<EventId>(timeline.event_count() + row), row + 1, kind});
  }
  Source source = marks;
  source.place = [places = std::move(places)](std::size_t row) { return places[row]; };
  timeline.add(std::move(source));
}

}  // namespace

void add_side_tracks(const Profile& profile, Timeline& timeline) {
  for (const SideTrack& side : side_tracks()) {
    const auto table = std::ranges::find(profile.side_tables, side.table, &Table::name);
    if (table == profile.side_tables.end()) continue;
    const std::vector<const Column*> arguments = arguments_of(*table, side);
    Source source{.row_count = table->row_count(), .is_counter = side.duration.empty()};
    for (const Column* column : arguments) source.keys.push_back(column->name);
    source.place = [places = places_of(profile, *table, side, timeline)](std::size_t row) {
      return places[row];
    };
    source.describe = [arguments, names = find_column(*table, side.name)](std::size_t row, Content& content) {
      const Cell name = cell_of(names, row, content.store);
      const auto* text = std::get_if<std::string_view>(&name);
      content.name = text == nullptr ? "N/A" : *text;
      for (std::size_t index = 0; index < arguments.size(); ++index)
        content.arguments[index] = cell_of(arguments[index], row, content.store);
    };
    const EventId first = timeline.add(std::move(source));
    if (side.sort_index == kSortIndexOfMarks && table->row_count() > 0)
      add_marks_on_device(*table, first, timeline);
  }
}

}  // namespace npuscope::profile::timeline
