#include "profile/read/framework/framework_folder.h"

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "io/json_reader.h"
#include "profile/read/capture/steps.h"
#include "profile/read/exported.h"
#include "profile/read/finish.h"
#include "profile/read/framework/events.h"
#include "profile/read/framework/host_clock.h"
#include "profile/read/framework/memory.h"
#include "profile/read/framework/one_step.h"

namespace npuscope::profile::framework {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFilesRead[] = {"torch.op_range",           "torch.op_mark",
                                           "torch.memory_usage",       "torch.gc_record",
                                           "torch.python_tracer_func", "torch.python_tracer_hash"};

// Reading the settings lists a damaged file as lost.
Value json_or_nothing(const fs::path& path) {
  try {
    return path.empty() ? Value() : read_json(path);
  } catch (const Error&) {
    return {};
  }
}

// The host's events, with a pool of their own so that the capture can be read meanwhile.
struct HostPart {
  StringPool strings;
  Events events{.strings = strings};
  Losses losses;

  void read(const fs::path& folder, const capture::Clock& clock, bool with_python) {
    const RecordFiles files{folder, clock, losses};
    read_operators(files, events);
    read_queue(files, events);
    if (with_python) {
      read_garbage_collections(files, events);
      read_python_calls(files, events);
    }
  }

  void move_to(Profile& profile, Framework& framework) {
    struct Place : HostEvent {
      std::uint32_t index = 0;
    };
    std::vector<Place> order;
    order.reserve(events.list.size());
    for (const HostEvent& event : events.list)
      order.push_back({event, static_cast<std::uint32_t>(order.size())});
    sort_by_thread(order);
    const std::vector<StringId> ids = profile.strings.absorb(strings);
    profile.host_events.reserve(order.size());
    framework.events.reserve(order.size());
    for (const Place& place : order) {
      HostEvent& event = profile.host_events.emplace_back(static_cast<const HostEvent&>(place));
      EventDetails& details = framework.events.emplace_back(events.list[place.index].details);
      for (StringId* text :
           {&event.name, &details.types, &details.shapes, &details.stack, &details.modules, &details.flops})
        *text = ids[static_cast<std::size_t>(*text)];
    }
    events.list = std::vector<Event>();
    framework.process_id = events.process_id.value_or(profile.session.process_id);
    profile.losses.append(losses);
  }
};

// The framework's half is worth having even if the capture is beyond repair.
Profile read_capture(const RankSource& capture, ReadOptions options, bool has_records) {
  // Only the records can say what a step is.
  if (has_records) options.model_id = options.iteration_id = std::nullopt;
  try {
    return capture.read(options);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input || !has_records) throw;
    Profile profile{capture.path};
    profile.losses.add(
        {"unreadable_file", 1, "capture", capture.path, {}, error.what(), "all that the device did"});
    return profile;
  }
}

void keep_chosen(const ReadOptions& options, Profile& profile, Framework& framework) {
  if (!options.iteration_id || options.model_id || marked_steps(profile).empty())
    return capture::keep_iteration(options, profile);
  link_launches(TaskQueue(profile.host_events, framework.events), profile, framework);
  keep_step(*options.iteration_id, profile, framework);
}

void note_missing_parts(const Value& info, const fs::path& records, bool has_capture, Profile& profile,
                        Framework& framework) {
  const Value::Array& activities = info["config"]["common_config"]["activities"].items();
  const auto was_recorded = [&](std::string_view unit) {
    return std::ranges::any_of(activities,
                               [&](const Value& activity) { return activity.text().ends_with(unit); });
  };
  framework.has_lost_records = was_recorded("CPU") && profile.host_events.empty();
  if (framework.has_lost_records) {
    profile.notes.emplace_back(
        "The CPU was profiled, but FRAMEWORK holds no records, so there are no steps or framework "
        "operators.");
  }
  if (was_recorded("NPU") && !has_capture) {
    profile.losses.add({"missing_capture",
                        1,
                        "capture",
                        records.parent_path(),
                        {},
                        "The NPU was profiled, but there is no PROF_* folder with data",
                        "all that the device did"});
  }
}

Profile read_folder(const fs::path& folder, const ExportedFiles& files,
                    const std::optional<RankSource>& capture, const ReadOptions& options) {
  const fs::path records = folder / kRecordFolder;
  const std::vector<FolderEntry> entries = list_folder(records);
  const Value info = json_or_nothing(files.profiler_info);
  const auto clock = entries.empty() ? std::nullopt : host_clock(info, capture ? capture->path : "");
  Profile profile{folder};
  HostPart host;
  parallel_invoke({[&] {
                     if (capture) profile = read_capture(*capture, options, clock.has_value());
                   },
                   [&] {
                     if (clock) host.read(records, *clock, options.host);
                   }});
  if (!entries.empty() && !clock) {
    const char* const cause =
        "cannot be placed in time without profiler_info.json or the capture's host folder";
    if (!capture) throw input_error(records, cause);
    profile.losses.add({"missing_metadata",
                        1,
                        "folder",
                        records,
                        {},
                        std::string("It ") + cause,
                        "framework operators, steps and memory"});
  }
  if (host.events.list.empty() && profile.devices.empty() && profile.calls.empty())
    throw input_error(
        folder, "has neither a readable capture nor framework records; let the profiler finish writing");

  const auto framework = std::make_shared<Framework>();
  framework->metadata = json_or_nothing(files.metadata);
  host.move_to(profile, *framework);
  if (clock) keep_chosen(options, profile, *framework);
  const TaskQueue queue(profile.host_events, framework->events);
  if (!profile.host_events.empty()) link_launches(queue, profile, *framework);
  const auto memory_files =
      options.memory && clock ? std::optional(RecordFiles{records, *clock, profile.losses}) : std::nullopt;
  read_memory(memory_files, queue, profile, *framework);
  profile.framework = framework;

  for (const FolderEntry& entry : entries) {
    if (std::ranges::count(kFilesRead, entry.name) == 0) profile.unread_files.push_back(records / entry.name);
  }
  if (const auto rank = to_optional_id(info["rank_id"].integer())) profile.session.rank = rank;
  read_settings(files, profile);
  note_missing_parts(info, records, capture.has_value(), profile, *framework);
  return profile;
}

}  // namespace

RankSource source_of(const fs::path& folder, const ExportedFiles& files,
                     const std::optional<RankSource>& capture) {
  RankSource source = capture.value_or(RankSource{folder, "capture"});
  source.read = [=](const ReadOptions& options) { return read_folder(folder, files, capture, options); };
  return source;
}

}  // namespace npuscope::profile::framework
