#include "api/export_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "io/table_file.h"
#include "io/xlsx_writer.h"
#include "profile/analysis/device_work.h"
#include "profile/analysis/transfers.h"
#include "profile/database/pytorch_database.h"
#include "profile/database/vendor_database.h"
#include "profile/framework.h"
#include "profile/tables/communication_steps.h"
#include "profile/timeline/chrome_json.h"
#include "profile/timeline/tracks.h"

namespace npuscope::api {

namespace {

namespace fs = std::filesystem;
using profile::Profile;
using profile::SharedProfile;
using profile::TableUse;

constexpr std::string_view kTrace = "trace_view";
constexpr std::string_view kCommunication = "communication";
constexpr std::string_view kMatrix = "communication_matrix";

// A file that may be written. `write(path)` returns its rows, or nothing if it had no reason to write.
struct Job {
  std::string name;
  std::string extension;
  std::function<std::optional<std::size_t>(const fs::path&)> write;
};

bool is_used(const profile::TableKind& kind, bool has_framework) {
  return kind.use == TableUse::always || (kind.use == TableUse::with_framework && has_framework);
}

bool is_written_unasked(const Profile& profile, std::string_view name) {
  const auto kinds = profile::table_kinds();
  const auto kind = std::ranges::find(kinds, name, &profile::TableKind::name);
  if (kind == kinds.end() || std::ranges::count(profile.side_tables, name, &Table::name) > 0) return true;
  return is_used(*kind, profile.framework != nullptr);
}

// An empty table gets no file, unless one from an earlier export would pass for it.
Job table_job(const SharedProfile& profile, const std::string& name, const std::string& format,
              OutputSet& outputs) {
  return {name, format, [=, &outputs](const fs::path& path) -> std::optional<std::size_t> {
            const Table table = *profile::make_table(profile, name);
            if (table.row_count() == 0 && !fs::exists(path)) return std::nullopt;
            if (format == "xlsx") {
              write_xlsx_file(outputs, path, {table});
            } else if (format == "json") {
              write_json_file(outputs, path, table);
            } else {
              write_csv_file(outputs, path, table);
            }
            return table.row_count();
          }};
}

// torch_npu's JSON files, which have one form whatever the tables' format.
std::vector<Job> json_jobs(const Profile& profile, OutputSet& outputs) {
  using Rows = std::optional<std::size_t>;
  const profile::Communication& communication = profile.communication;
  return {{std::string(kTrace), "json",
           [&](const fs::path& path) {
             return write_vendor_json(outputs, path, profile::timeline::timeline_of(profile));
           }},
          {std::string(kCommunication), "json",
           [&](const fs::path& path) -> Rows {
             if (communication.ops.empty() && !fs::exists(path)) return std::nullopt;
             write_step_communication(outputs, path, communication);
             return communication.ops.size();
           }},
          {std::string(kMatrix), "json", [&](const fs::path& path) -> Rows {
             if (communication.links.empty() && !fs::exists(path)) return std::nullopt;
             const std::vector<profile::Link> picks = picked_links(communication);
             write_step_matrix(outputs, path, picks);
             return picks.size();
           }}};
}

std::vector<Job> text_jobs(const SharedProfile& profile, const ExportOptions& options, OutputSet& outputs) {
  std::vector<Job> jobs = profile->framework ? json_jobs(*profile, outputs) : std::vector<Job>();
  for (const std::string& name : profile::table_names(*profile)) {
    if (!options.tables.empty() || is_written_unasked(*profile, name))
      jobs.push_back(table_job(profile, name, options.format, outputs));
  }
  for (const std::string& name : options.tables) {
    if (std::ranges::count(jobs, to_lower(trim(name)), &Job::name) > 0) continue;
    std::vector<std::string> names(jobs.size());
    std::ranges::transform(jobs, names.begin(), &Job::name);
    throw usage_error(fmt::format("there is no table {}; choose from {}", name, fmt::join(names, ", ")));
  }
  std::erase_if(jobs, [&](const Job& job) { return !is_chosen(options, job.name); });
  return jobs;
}

std::vector<Job> database_jobs(const SharedProfile& profile, OutputSet& outputs) {
  using namespace profile::database;
  if (!profile->framework)
    return {{"msprof", "db",
             [&](const fs::path& path) { return write_msprof_database(outputs, path, *profile); }}};
  const std::optional<std::uint32_t> rank = profile->session.rank;
  return {{"ascend_pytorch_profiler" + (rank ? fmt::format("_{}", *rank) : ""), "db",
           [&](const fs::path& path) { return write_pytorch_database(outputs, path, *profile); }},
          {"analysis", "db",
           [&](const fs::path& path) { return write_analysis_database(outputs, path, profile); }}};
}

// What torch_npu once made of records that are gone cannot be made again.
void protect_earlier_parse(const Profile& profile, const fs::path& path) {
  const bool is_in_place = fs::absolute(path).parent_path().filename() == "ASCEND_PROFILER_OUTPUT";
  if (!profile.framework || !profile.framework->has_lost_records || !is_in_place || !fs::exists(path)) return;
  throw input_error(
      path, "may hold the only copy of the framework's data, as FRAMEWORK is gone; export to another folder");
}

}  // namespace

bool is_chosen(const ExportOptions& options, std::string_view table) {
  return options.tables.empty() || std::ranges::any_of(options.tables, [&](const std::string& name) {
           return to_lower(trim(name)) == table;
         });
}

profile::ReadOptions export_needs(const ExportOptions& options, bool has_captures) {
  profile::ReadOptions read{.counters = false};
  read.host = read.memory = has_captures && is_chosen(options, kTrace);
  for (const profile::TableKind& kind : profile::table_kinds()) {
    if (options.tables.empty() ? !is_used(kind, has_captures) : !is_chosen(options, kind.name)) continue;
    read.counters |= kind.needs.counters;
    read.host |= kind.needs.host;
    read.memory |= kind.needs.memory;
    read.communication |= kind.needs.communication;
  }
  return read;
}

std::vector<ExportedFile> export_rank(Profile&& profile, const ExportOptions& options, const fs::path& folder,
                                      OutputSet& outputs) {
  const bool is_database = options.format == "db";
  if (is_database) derive_tasks(profile);
  // Without its tasks, as at level 0, a collective has only what kernel_details shows.
  const bool lacks_communication = profile.framework && profile.communication.ops.empty() &&
                                   profile.level != 0 && !profile.collective_tasks.empty();
  if (lacks_communication && (is_chosen(options, kCommunication) || is_chosen(options, kMatrix)))
    profile.communication = derive_communication(profile);
  const auto shared = std::make_shared<const Profile>(std::move(profile));
  const std::vector<Job> jobs =
      is_database ? database_jobs(shared, outputs) : text_jobs(shared, options, outputs);

  const auto path_of = [&](const Job& job) { return folder / (job.name + '.' + job.extension); };
  for (const Job& job : jobs) protect_earlier_parse(*shared, path_of(job));

  std::vector<ExportedFile> files(jobs.size());
  parallel_for(jobs.size(), [&](std::size_t index) {
    const Job& job = jobs[index];
    const fs::path path = path_of(job);
    if (const auto rows = job.write(path)) files[index] = {*shared->rank, job.name, *rows, path};
  });
  std::erase_if(files, [](const ExportedFile& file) { return file.path.empty(); });
  return files;
}

}  // namespace npuscope::api
