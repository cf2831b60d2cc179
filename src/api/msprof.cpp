#include "api/msprof.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "api/profiles.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "io/json_reader.h"
#include "io/table_file.h"
#include "profile/database/communication_tables.h"
#include "profile/database/vendor_database.h"
#include "profile/read/capture/capture.h"
#include "profile/read/capture/steps.h"
#include "profile/tables/communication_json.h"
#include "profile/tables/iterations.h"
#include "profile/tables/tables.h"
#include "profile/timeline/chrome_json.h"
#include "profile/timeline/track_ids.h"
#include "profile/timeline/tracks.h"

namespace npuscope::api {

namespace {

namespace fs = std::filesystem;
using profile::kNone;
using profile::Profile;
using profile::RankSource;
using profile::timeline::Timeline;

constexpr std::string_view kOutputFolder = "mindstudio_profiler_output";
constexpr std::string_view kOwnTables[] = {
    "op_summary", "op_statistic", "task_time", "api_statistic", "communication_statistic",
    "step_trace", "dpu_task"};

// The captures alone, without what a framework adds to them.
std::vector<RankSource> find_captures(const fs::path& path) {
  std::vector<RankSource> captures;
  for (const RankSource& source : profile::find_ranks(path, profile::Prefer::raw)) {
    if (source.kind != "capture") continue;
    const std::size_t known = captures.size();
    const auto add = [&](const fs::path& folder) {
      if (std::ranges::count(captures, folder, &RankSource::path) > 0) return;
      if (auto capture = profile::capture::recognise(folder, list_folder(folder)))
        captures.push_back(std::move(*capture));
    };
    add(source.path);
    if (captures.size() > known) continue;
    for (const FolderEntry& entry : list_folder(source.path)) {
      if (entry.is_folder) add(source.path / entry.name);
    }
  }
  if (captures.empty())
    throw input_error(path, "holds no raw capture; give a PROF_* folder or the folder around it");
  return captures;
}

// `write(profile, outputs)` returns its notes. A capture's files appear together, whatever becomes of the
// others.
template <class Write>
Answer write_into_captures(const fs::path& path, const profile::ReadOptions& read, Write write) {
  const std::vector<RankSource> captures = find_captures(path);
  std::vector<std::vector<fs::path>> written(captures.size());
  std::vector<std::vector<std::string>> notes(captures.size());
  Answer answer;
  for_each_profile(captures, read, std::nullopt, answer.losses, [&](std::size_t index, Profile& profile) {
    OutputSet outputs;
    notes[index] = write(profile, outputs);
    written[index] = outputs.commit();
  });
  std::vector<std::string> files;
  for (const std::vector<fs::path>& paths : written) files.insert(files.end(), paths.begin(), paths.end());
  answer.say(
      fmt::format("Wrote {} for {}", counted(files.size(), "file"), counted(captures.size(), "capture")));
  for (const std::string& file : files) answer.say("  " + file, Tone::quiet);
  std::set<std::string> distinct;
  for (const std::vector<std::string>& some : notes) distinct.insert(some.begin(), some.end());
  for (const std::string& note : distinct) answer.say(note, Tone::warning);
  answer.facts.set("files", files).set("notes", std::vector(distinct.begin(), distinct.end()));
  return answer;
}

std::optional<profile::ReadOptions> chosen_iteration(const MsprofExportOptions& options) {
  if (options.model_id.has_value() != options.iteration_id.has_value())
    throw usage_error("give --model-id and --iteration-id together; 'msprof query' lists them");
  for (const std::int64_t number :
       {options.model_id.value_or(0), options.iteration_id.value_or(0), options.iteration_count - 1}) {
    if (number < 0 || number > kNone)
      throw usage_error("--model-id, --iteration-id or --iteration-count is out of range");
  }
  if (!options.model_id) return std::nullopt;
  return profile::ReadOptions{.model_id = *options.model_id, .iteration_id = *options.iteration_id};
}

// The names of the processes that a --reports file turns on, in lower case and with underscores.
std::optional<std::set<std::string>> chosen_processes(const fs::path& reports) {
  if (reports.empty()) return std::nullopt;
  const Value file = read_json(reports);
  if (file["json_process"].is_missing()) throw input_error(reports, "has no json_process object");
  const std::map<std::string_view, std::string> long_names = {{"ascend", "ascend_hardware"},
                                                              {"overlap_analyse", "overlap_analysis"},
                                                              {"freq", "ai_core_freq"},
                                                              {"stars_soc", "stars_soc_info"}};
  std::set<std::string> names;
  for (const auto& [key, value] : file["json_process"].members()) {
    const bool* is_on = std::get_if<bool>(&value.data());
    if (is_on == nullptr) throw input_error(reports, fmt::format("{} must be true or false", key));
    if (*is_on) names.insert(long_names.contains(key) ? long_names.at(key) : key);
  }
  return names;
}

template <class Keep>
void keep_processes(Timeline& timeline, Keep keep) {
  std::vector<char> is_kept;
  is_kept.reserve(timeline.tracks.size());
  for (const auto& track : timeline.tracks) is_kept.push_back(keep(timeline.processes[track.process]));
  for (profile::timeline::Source& source : timeline.sources) {
    source.place = [is_kept, place = std::move(source.place)](std::size_t row) {
      const profile::timeline::Place found = place(row);
      return found.track != kNone && is_kept[found.track] != 0 ? found : profile::timeline::Place();
    };
  }
}

bool is_of_marks(const profile::timeline::Process& process) {
  return process.sort_index == profile::timeline::kSortIndexOfMarks;
}

// The files of one export.
class Export {
 public:
  explicit Export(const MsprofExportOptions& options)
      : options_(options),
        processes_(chosen_processes(options.reports)),
        stamp_(fmt::format("{:%Y%m%d%H%M%S}", fmt::localtime(std::time(nullptr)))) {}

  void write(const profile::SharedProfile& profile, OutputSet& outputs) const {
    const fs::path database = profile->path / fmt::format("msprof_{}.db", stamp_);
    std::vector<std::function<void()>> jobs;
    if (options_.database)
      jobs.emplace_back([&] { profile::database::write_msprof_database(outputs, database, *profile); });
    if (options_.timeline) jobs.emplace_back([&] { write_timelines(*profile, outputs); });
    if (options_.summary) jobs.emplace_back([&] { write_summary(profile, outputs); });
    parallel_invoke(jobs);
  }

 private:
  fs::path path_of(const Profile& profile, std::string_view name, std::string_view ending) const {
    return profile.path / kOutputFolder / fmt::format("{}_{}.{}", name, stamp_, ending);
  }

  void write_summary(const profile::SharedProfile& profile, OutputSet& outputs) const {
    std::set<std::string_view> names(std::begin(kOwnTables), std::end(kOwnTables));
    for (const Table& table : profile->side_tables) names.insert(table.name());
    // The vendor shows it only on the timeline.
    names.erase("frequency");
    for (const std::string_view name : names) {
      const std::optional<Table> table = profile::make_table(profile, name);
      if (!table || table->row_count() == 0) continue;
      const fs::path path = path_of(*profile, name, options_.format);
      options_.format == "json" ? write_json_file(outputs, path, *table)
                                : write_csv_file(outputs, path, *table);
    }
  }

  void write_timelines(const Profile& profile, OutputSet& outputs) const {
    Timeline timeline;
    add_cann_tracks(profile, timeline);
    if (processes_) {
      keep_processes(timeline, [&](const profile::timeline::Process& process) {
        std::string name = to_lower(process.name);
        std::ranges::replace(name, ' ', '_');
        return processes_->contains(is_of_marks(process) ? "msproftx" : name);
      });
    }
    write_vendor_json(outputs, path_of(profile, "msprof", "json"), timeline);

    Timeline steps;
    add_steps(profile, steps);
    if (steps.event_count() > 0) write_vendor_json(outputs, path_of(profile, "step_trace", "json"), steps);

    if (std::ranges::count(profile.side_tables, "msprof_tx", &Table::name) == 0) return;
    Timeline marks;
    add_side_tracks(profile, marks);
    keep_processes(marks, is_of_marks);
    write_vendor_json(outputs, path_of(profile, "msprof_tx", "json"), marks);
  }

  const MsprofExportOptions& options_;
  const std::optional<std::set<std::string>> processes_;
  const std::string stamp_;
};

}  // namespace

Answer msprof_export(const MsprofExportOptions& options) {
  const std::optional<profile::ReadOptions> iteration = chosen_iteration(options);
  const Export files(options);
  const profile::ReadOptions read{
      .counters = options.summary || options.database, .memory = true, .host = true};
  return write_into_captures(options.path, read, [&](Profile& profile, OutputSet& outputs) {
    if (iteration) profile::capture::keep_iteration(*iteration, profile, options.iteration_count);
    const auto shared = std::make_shared<const Profile>(std::move(profile));
    files.write(shared, outputs);
    return shared->notes;
  });
}

Answer msprof_analyze(const MsprofAnalyzeOptions& options) {
  const bool has_times = std::ranges::count(options.rules, "communication") > 0;
  const bool has_matrix = std::ranges::count(options.rules, "communication_matrix") > 0;
  const auto write = [&](const Profile& profile, OutputSet& outputs) -> std::vector<std::string> {
    const profile::Communication& communication = profile.communication;
    if (communication.ops.empty()) return {"A capture without communication operators gets no files."};
    if (communication.has_only_times)
      return {"Level 0 records no transfers. Profile at level 1 to analyse communication."};
    const fs::path folder = profile.path / "analyze";
    const auto database = sqlite::Database::create(outputs.stage(folder / "communication_analyzer.db"));
    database.execute("BEGIN");
    if (has_times) profile::database::add_communication_tables(database, communication, false);
    if (has_matrix) profile::database::add_matrix_table(database, communication.links, false);
    database.execute("COMMIT");
    if (options.type == "db") return {};
    if (has_times) write_msprof_communication(outputs, folder / "communication.json", communication);
    if (has_matrix) write_msprof_matrix(outputs, folder / "communication_matrix.json", communication);
    return {};
  };
  return write_into_captures(options.path, {.counters = false, .communication = true}, write);
}

Answer msprof_query(const fs::path& path) {
  const std::vector<RankSource> captures = find_captures(path);
  std::vector<std::vector<profile::IterationCount>> found(captures.size());
  Answer answer;
  for_each_profile(captures, {.counters = false}, std::nullopt, answer.losses,
                   [&](std::size_t index, Profile& profile) { found[index] = count_iterations(profile); });
  std::vector<profile::IterationCount> rows;
  for (auto& some : found) std::ranges::move(some, std::back_inserter(rows));
  const Table table = profile::iteration_table(std::move(rows));
  answer.show(table);
  answer.facts.set("rows", table);
  return answer;
}

}  // namespace npuscope::api
