#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/folder.h"

namespace npuscope::profile {

// What the profilers' own tools left for one rank. Published profiles are pruned, so any may be empty.
struct ExportedFiles {
  // A CSV file's slices, in order.
  using Parts = std::vector<std::filesystem::path>;

  std::filesystem::path profiler_info;
  std::filesystem::path metadata;
  // kernel_details, else op_summary.
  Parts kernels;
  Parts step_times;
  Parts allocations;
  Parts memory_samples;
  Parts call_totals;
  std::filesystem::path communication;
  std::filesystem::path matrix;
  Parts trace;
  // msprof's, or the framework's, which extends it.
  std::filesystem::path database;
  std::filesystem::path analysis_database;

  // Takes from `folder` the kinds of file that are still lacking.
  void add_from(const std::filesystem::path& folder, const std::vector<FolderEntry>& entries);
  void add_from(const std::filesystem::path& folder) { add_from(folder, list_folder(folder)); }

  bool has_ops() const { return !kernels.empty() || !database.empty() || !trace.empty(); }
  bool has_results() const {
    return has_ops() || !step_times.empty() || !communication.empty() || !analysis_database.empty();
  }
};

// A file's name without its slice number and time stamp, in lower case: "op_summary.csv".
std::string plain_name(std::string_view name);

// The newest export of the file with this plain name.
ExportedFiles::Parts parts_of(std::string_view name, const std::filesystem::path& folder,
                              const std::vector<FolderEntry>& entries);

}  // namespace npuscope::profile
