#include "api/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "profile/analysis/device_work.h"
#include "profile/timeline/trace_file.h"
#include "profile/timeline/tracks.h"

namespace npuscope::api {

namespace {

namespace fs = std::filesystem;
using profile::Profile;
using profile::RankSource;
using namespace profile::timeline;

constexpr Nanos kNanosInAMillisecond = 1'000'000;
// A year. Keeps sums of times far from overflow.
constexpr double kLongestWindowMs = 366 * 86'400e3;

enum class Format : std::uint8_t { json, json_gzip, perfetto };

Format format_of(const fs::path& output) {
  const std::string name = to_lower(output.filename().native());
  if (name.ends_with(".json")) return Format::json;
  if (name.ends_with(".json.gz")) return Format::json_gzip;
  if (name.ends_with(".pftrace") || name.ends_with(".perfetto-trace")) return Format::perfetto;
  throw usage_error(fmt::format("{}: name a file that ends in .json, .json.gz or .pftrace", output.native()));
}

void check_window(const TimelineOptions& options) {
  for (const std::optional<double> ms : {options.from_ms, options.to_ms}) {
    if (ms && (std::isnan(*ms) || *ms < 0 || *ms > kLongestWindowMs))
      throw usage_error(fmt::format("{} is no time in the profile; give milliseconds since its start", *ms));
  }
  if (options.from_ms && options.to_ms && *options.from_ms >= *options.to_ms)
    throw usage_error("--from must be before --to");
}

// A profile's own trace has a name such as ours.
void check_output(const fs::path& output, const std::vector<RankSource>& sources) {
  if (!fs::exists(output)) return;
  const fs::path file = fs::canonical(output);
  const std::string name = file.filename();
  const bool has_input_name = name.starts_with("trace_view") || name.starts_with("msprof") ||
                              name.starts_with("profiler_") || name.starts_with("communication") ||
                              name == "info.json" || name == "sample.json";
  for (const RankSource& source : sources) {
    const fs::path input = fs::canonical(source.path);
    const bool is_inside = std::ranges::mismatch(input, file).in1 == input.end();
    if (file == input || (is_inside && has_input_name))
      throw usage_error(fmt::format("{}: is part of the input; choose another name", output.native()));
  }
}

profile::ReadOptions read_options() { return {.counters = false, .memory = true, .host = true}; }

Timeline draw(Profile& profile) {
  profile::derive_tasks(profile);
  return timeline_of(profile);
}

Interval span_or_throw(const Timeline& timeline, const Profile& profile) {
  const std::optional<Interval> span = span_of(timeline);
  if (!span) throw input_error(profile.path, "holds nothing that has a time, so it has no timeline");
  return *span;
}

struct RankRow {
  std::uint32_t rank = 0;
  std::size_t events = 0;
  std::size_t flows = 0;
  std::size_t tracks = 0;
};

// Holds one rank at a time.
class Merge {
 public:
  Merge(const TimelineOptions& options, bool has_many_ranks)
      : options_(options), format_(format_of(options.output)), has_many_ranks_(has_many_ranks) {}

  // Every rank must be covered before the first is added.
  void cover(Interval span) { widen(span_, span); }
  Nanos base() const {
    return std::chrono::nanoseconds(
               std::chrono::floor<std::chrono::milliseconds>(std::chrono::nanoseconds(span_->start)))
        .count();
  }
  double length_ms() const { return to_ms(span_->end - base()); }

  void add(const Profile& profile, const Timeline& timeline) {
    if (!file_) {
      file_ = format_ == Format::perfetto
                  ? open_perfetto(outputs_, options_.output, base())
                  : open_chrome_json(outputs_, options_.output, base(), format_ == Format::json_gzip);
    }
    const Layout layout(timeline, cut_of(profile));
    file_->add(layout, has_many_ranks_ ? fmt::format("Rank {}: ", *profile.rank) : "");
    rows_.push_back({*profile.rank, layout.event_count(), layout.arrow_count(), layout.lanes().size()});
  }

  std::vector<RankRow> finish() {
    if (std::ranges::none_of(rows_, &RankRow::events)) {
      throw usage_error(fmt::format(
          "nothing lies in that part of the timeline, which lasts from 0 to {:.3f} ms", length_ms()));
    }
    file_->close();
    outputs_.commit();
    return std::move(rows_);
  }

 private:
  Cut cut_of(const Profile& profile) const {
    Cut cut = options_.profiles.step ? cut_to_step(profile, *options_.profiles.step) : Cut();
    const auto time_of = [&](double ms) { return base() + std::llround(ms * kNanosInAMillisecond); };
    if (options_.from_ms || options_.to_ms)
      cut.window = {time_of(options_.from_ms.value_or(0)),
                    options_.to_ms ? time_of(*options_.to_ms) : span_->end};
    return cut;
  }

  const TimelineOptions& options_;
  const Format format_;
  const bool has_many_ranks_;
  std::optional<Interval> span_;
  OutputSet outputs_;
  std::unique_ptr<TraceFile> file_;
  std::vector<RankRow> rows_;
};

// The base depends on all ranks, and they may not fit in memory together, so each is read twice.
void merge_ranks(const std::vector<RankSource>& sources, std::optional<std::int64_t> step, Merge& merge,
                 Losses& losses) {
  std::vector<std::optional<Interval>> spans(sources.size());
  for_each_profile(sources, read_options(), step, losses, [&](std::size_t index, Profile& profile) {
    const Timeline timeline = draw(profile);
    spans[index] = span_or_throw(timeline, profile);
    if (sources.size() > 1) return;
    merge.cover(*spans[index]);
    merge.add(profile, timeline);
  });
  if (sources.size() == 1) return;
  for (const std::optional<Interval>& span : spans) {
    if (span) merge.cover(*span);
  }
  for (std::size_t index = 0; index < sources.size(); ++index) {
    if (!spans[index]) continue;
    Losses listed_before;
    for_each_profile({sources[index]}, read_options(), step, listed_before,
                     [&](std::size_t, Profile& profile) { merge.add(profile, draw(profile)); });
  }
}

}  // namespace

Answer timeline(const TimelineOptions& options) {
  format_of(options.output);
  check_window(options);
  const std::vector<RankSource> sources = choose_ranks(options.profiles, profile::Prefer::raw);
  check_output(options.output, sources);

  Answer answer;
  Merge merge(options, sources.size() > 1);
  merge_ranks(sources, options.profiles.step, merge, answer.losses);
  std::vector<RankRow> rows = merge.finish();

  RankRow total;
  for (const RankRow& row : rows) {
    total.events += row.events;
    total.flows += row.flows;
  }
  const std::uintmax_t bytes = fs::file_size(options.output);
  answer.say(fmt::format("Wrote {} and {} of {} to {} ({:.1f} MB)", counted(total.events, "event"),
                         counted(total.flows, "flow"), counted(rows.size(), "rank"), options.output.native(),
                         static_cast<double>(bytes) / 1e6));
  answer.say(fmt::format(
                 "Time 0 is {} ns after the Unix epoch, and the whole profile lasts {:.3f} ms. Open the file "
                 "at ui.perfetto.dev.",
                 merge.base(), merge.length_ms()),
             Tone::quiet);
  answer.facts.set("path", options.output.native())
      .set("bytes", bytes)
      .set("base_time_ns", merge.base())
      .set("length_ms", merge.length_ms())
      .set("events", total.events)
      .set("flows", total.flows)
      .set("ranks", TableOf<RankRow>("ranks", "What each rank added", std::move(rows))
                        .add({"rank", "The rank"}, &RankRow::rank)
                        .add({"events", "Its slices and counter samples"}, &RankRow::events)
                        .add({"flows", "The arrows between them"}, &RankRow::flows)
                        .add({"tracks", "Its tracks"}, &RankRow::tracks)
                        .table());
  return answer;
}

}  // namespace npuscope::api
