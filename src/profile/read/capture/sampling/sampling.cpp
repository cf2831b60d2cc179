#include "profile/read/capture/sampling/sampling.h"

#include <algorithm>

#include "base/text.h"

namespace npuscope::profile::capture {

void Sampling::read_lines(const Side& side, std::string_view series, std::string_view table,
                          const std::function<bool(std::string_view)>& decode) const {
  std::uint64_t impossible = 0;
  for (const Series& candidate : side.series) {
    if (candidate.name != series) continue;
    std::string text = read_text(candidate, table, profile.losses);
    std::ranges::replace(text, '\0', '\n');
    for (const std::string_view line : split(text, '\n')) {
      if (!trim(line).empty() && !decode(trim(line))) ++impossible;
    }
  }
  side.report_impossible(series, impossible, table, profile.losses);
}

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trim(line); !line.empty(); line = trim(line.substr(words.back().size()))) {
    words.push_back(line.substr(0, line.find_first_of(" \t")));
  }
  return words;
}

std::string_view until_nul(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

void add_side_tables(const Sampling& sampling) {
  for (const auto decoder :
       {read_user_ranges, read_fusions, read_npu_memory, read_module_memory, read_operator_memory,
        read_ai_cpu, read_l2_cache, read_core_samples, list_frequencies, read_hbm, read_hccs, read_pcie,
        read_networks, read_cpu_usage, read_memory_usage}) {
    decoder(sampling);
  }
  std::ranges::stable_sort(sampling.profile.memory_samples, {}, &MemorySample::time);
}

}  // namespace npuscope::profile::capture
