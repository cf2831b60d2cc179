#include "profile/read/exported.h"

#include <algorithm>

#include "base/error.h"
#include "profile/read/database/analysis_database.h"
#include "profile/read/database/main_database.h"
#include "profile/read/finish.h"
#include "profile/read/text/communication_json.h"
#include "profile/read/text/kernel_csv.h"
#include "profile/read/text/settings_json.h"
#include "profile/read/text/side_csv.h"
#include "profile/read/trace/trace.h"

namespace npuscope::profile {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUnreadable = "unreadable_file";

bool has_loss(const Profile& profile, std::string_view kind, const fs::path& file) {
  return std::ranges::any_of(profile.losses.entries(),
                             [&](const Loss& loss) { return loss.kind == kind && loss.file == file; });
}

void attempt(const fs::path& file, std::string_view affects, Profile& profile,
             const std::function<void()>& read) {
  if (file.empty() || has_loss(profile, kUnreadable, file)) return;
  try {
    read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input) throw;
    std::string_view cause = error.what();
    if (cause.starts_with(file.string() + ": ")) cause.remove_prefix(file.string().size() + 2);
    profile.losses.add({.kind = std::string(kUnreadable),
                        .unit = "file",
                        .file = file,
                        .detail = std::string(cause),
                        .affects = std::string(affects)});
  }
}

using PartReader = void (*)(const fs::path&, Profile&);

void read_parts(const ExportedFiles::Parts& parts, std::string_view affects, Profile& profile,
                PartReader read) {
  for (const fs::path& part : parts) attempt(part, affects, profile, [&] { read(part, profile); });
}

void read_times(const ExportedFiles& files, const ReadOptions& options, Profile& profile) {
  read_parts(files.step_times, "step times", profile, text::read_step_times);
  if (options.communication) {
    read_parts({files.communication}, "communication", profile, text::read_communication);
    read_parts({files.matrix}, "links", profile, text::read_matrix);
  }
  // The database stands in for a cut file, unless it has even less.
  Communication& communication = profile.communication;
  Communication salvaged;
  if (has_loss(profile, text::kCutCommunication, files.communication)) salvaged.ops.swap(communication.ops);
  if (has_loss(profile, text::kCutCommunication, files.matrix)) salvaged.links.swap(communication.links);
  attempt(files.analysis_database, "step times and communication", profile,
          [&] { database::read_analysis_database(files.analysis_database, options, profile); });
  if (communication.ops.size() < salvaged.ops.size()) communication.ops.swap(salvaged.ops);
  if (communication.links.size() < salvaged.links.size()) communication.links.swap(salvaged.links);
}

void read_ops(const ExportedFiles& files, const ReadOptions& options, Profile& profile) {
  if (!files.kernels.empty()) {
    attempt(files.kernels.front(), "the operators", profile,
            [&] { text::read_kernel_csv(files.kernels, options, profile); });
  }
  if (profile.ops.empty()) {
    attempt(files.database, "the operators", profile, [&] {
      // A database can fail halfway, and must then leave nothing half linked.
      Profile read;
      database::MainDatabase database(files.database, read);
      database.read_ops(options);
      if (options.memory) database.read_memory();
      read.path = profile.path;
      read.step_times = std::move(profile.step_times);
      read.communication = std::move(profile.communication);
      read.losses.append(profile.losses);
      profile = std::move(read);
    });
  }
  const bool lacks_host = options.host && profile.host_events.empty() && profile.calls.empty();
  if (!files.trace.empty() && (profile.ops.empty() || lacks_host)) {
    attempt(files.trace.front(), "the host's events", profile,
            [&] { trace::read_trace(files.trace, options, profile); });
  }
}

void read_memory(const ExportedFiles& files, Profile& profile) {
  if (profile.allocations.empty()) read_parts(files.allocations, "memory", profile, text::read_allocations);
  if (profile.memory_samples.empty())
    read_parts(files.memory_samples, "memory", profile, text::read_memory_samples);
  std::ranges::stable_sort(profile.memory_samples, {}, &MemorySample::time);
}

void note_what_is_missing(const ExportedFiles& files, const ReadOptions& options, Profile& profile) {
  if (options.ops && !files.has_ops() && profile.ops.empty()) {
    profile.notes.emplace_back(
        "The profile has no operators: keep kernel_details.csv, or the database, when you copy it.");
  }
  if (options.memory && profile.allocations.empty() && profile.memory_samples.empty()) {
    profile.notes.emplace_back("The profile has no memory records: record with profile_memory=True.");
  }
  if (options.host && profile.host_events.empty()) {
    profile.notes.emplace_back(
        "The profile has no host events: record the CPU activity too, and keep trace_view.json or the "
        "database.");
  }
}

Error nothing_to_read(const Profile& profile) {
  for (const Loss& loss : profile.losses.entries()) {
    if (loss.kind == kUnreadable) return input_error(loss.file, loss.detail);
  }
  if (!profile.losses.empty()) {
    const Loss& loss = profile.losses.entries().front();
    return input_error(loss.file, "has nothing that can be read: " + loss.detail);
  }
  return input_error(profile.path,
                     "has no operators, step times or communication; record device activity, and let the "
                     "profiler finish writing");
}

}  // namespace

void read_settings(const ExportedFiles& files, Profile& profile) {
  read_parts({files.profiler_info}, "the profiler's settings", profile, text::read_profiler_info);
  read_parts({files.metadata}, "groups and parallel sizes", profile, text::read_metadata);
  read_parts({files.database}, "groups and parallel sizes", profile, database::read_settings);
  profile.settings.has_analysis_database = !files.analysis_database.empty();
}

Profile read_exported(const fs::path& path, const ExportedFiles& files, const ReadOptions& options,
                      const decltype(RankSource::read)& read_raw) {
  Profile profile;
  if (read_raw && !files.has_ops()) profile = read_raw(options);
  profile.path = path;
  read_times(files, options, profile);
  const bool lacks_communication = options.communication && profile.communication.ops.empty();
  if (options.ops || profile.step_times.empty() || lacks_communication) read_ops(files, options, profile);
  if (profile.ops.empty() && profile.step_times.empty() && profile.communication.ops.empty() &&
      profile.tasks.empty() && profile.calls.empty() && profile.host_events.empty()) {
    throw nothing_to_read(profile);
  }
  if (options.memory) read_memory(files, profile);
  if (options.host) read_parts(files.call_totals, "host calls", profile, text::read_call_totals);
  read_settings(files, profile);
  finish_ops(profile);
  note_what_is_missing(files, options, profile);
  return profile;
}

}  // namespace npuscope::profile
