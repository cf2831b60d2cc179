#pragma once

#include <filesystem>

#include "base/hash_map.h"
#include "io/sqlite.h"
#include "profile/read/host_links.h"
#include "profile/read/ranks.h"

namespace npuscope::profile::database {

// The job's metadata, host and device. It costs next to nothing, whatever the size of the database.
void read_settings(const std::filesystem::path& path, Profile& profile);

// msprof_*.db, or ascend_pytorch_profiler*.db, which adds the framework's tables to it.
class MainDatabase {
 public:
  MainDatabase(const std::filesystem::path& path, Profile& profile);

  // The operators, with the tasks, steps and launches, and the rest of the host if `options` ask for it.
  void read_ops(const ReadOptions& options);
  void read_memory();

 private:
  struct TaskRuns {
    // In `Profile::tasks` and `Profile::ops`, in the table's order. A replayed graph runs a task many times.
    std::vector<std::uint32_t> tasks;
    std::vector<std::uint32_t> ops;
  };

  // Of a cell that holds an id of STRING_IDS.
  StringId text(const sqlite::Statement& row, int column) const;
  HashMap<std::int64_t, StringId> enumeration(std::string_view table) const;
  // Of the first two cells. An impossible one is counted.
  std::optional<Interval> span(const sqlite::Statement& row);

  void read_tasks();
  void read_collectives(bool with_tasks);
  void read_collective_tasks(const HashMap<std::int64_t, std::uint32_t>& collective_by_id);
  void read_counters(const ReadOptions& options);
  void read_calls();
  void read_framework(bool keeps_events);
  void read_devices();

  std::filesystem::path path_;
  sqlite::Database database_;
  Profile& profile_;
  HashMap<std::int64_t, StringId> strings_;
  HashMap<std::int64_t, TaskRuns> runs_by_global_id_;
  // For each operator, the id that ties it to its launch.
  std::vector<std::int64_t> connections_;
  std::size_t malformed_rows_ = 0;
};

}  // namespace npuscope::profile::database
