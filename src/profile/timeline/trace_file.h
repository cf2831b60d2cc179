#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "io/output.h"
#include "profile/timeline/layout.h"
#include "profile/timeline/track_ids.h"

namespace npuscope::profile::timeline {

// A file for viewers. It takes one rank after another, with times since a common base.
class TraceFile {
 public:
  virtual ~TraceFile() = default;

  // `prefix` goes before the names of the rank's processes.
  virtual void add(const Layout& layout, const std::string& prefix) = 0;
  virtual void close() = 0;
};

std::unique_ptr<TraceFile> open_chrome_json(OutputSet& outputs, const std::filesystem::path& path, Nanos base,
                                            bool is_gzip);
std::unique_ptr<TraceFile> open_perfetto(OutputSet& outputs, const std::filesystem::path& path, Nanos base);

inline std::string label_of(const Process& process) {
  if (!process.device) return "CPU";
  return (process.sort_index == kSortIndexOfDpus ? "DPU " : "NPU ") + std::to_string(*process.device);
}

}  // namespace npuscope::profile::timeline
