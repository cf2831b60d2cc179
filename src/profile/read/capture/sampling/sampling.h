#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "profile/profile.h"
#include "profile/read/capture/device_log.h"
#include "profile/read/capture/names.h"
#include "profile/read/capture/side.h"
#include "profile/read/capture/task_ids.h"

// The records that no operator table needs. Each decoder makes side tables of its own series, which
// profile/side_tracks.cpp puts on the timeline.
namespace npuscope::profile::capture {

struct Sampling {
  const Sides& sides;
  std::span<const DeviceLog> logs;
  IdPacking packing;
  // Null without a host.
  Names* names;
  Profile& profile;

  // Calls `decode(record)` for each record of a series. It returns false for one that cannot be true.
  template <std::size_t Size, class Decode>
  void read(const Side& side, std::string_view series, Framing framing, std::string_view table,
            Decode decode) const {
    std::uint64_t impossible = 0;
    side.for_each_record(series, framing, table, profile.losses, [&](std::string_view bytes, const Series&) {
      if (!decode(Record<Size>(bytes.data()))) ++impossible;
    });
    side.report_impossible(series, impossible, table, profile.losses);
  }

  // The same for the lines of a series of text.
  void read_lines(const Side& side, std::string_view series, std::string_view table,
                  const std::function<bool(std::string_view line)>& decode) const;
};

// The words of a line.
std::vector<std::string_view> words_of(std::string_view line);
// Text up to its first NUL.
std::string_view until_nul(std::string_view bytes);

void read_user_ranges(const Sampling& sampling);
void read_fusions(const Sampling& sampling);
void read_npu_memory(const Sampling& sampling);
void read_module_memory(const Sampling& sampling);
void read_operator_memory(const Sampling& sampling);
void read_ai_cpu(const Sampling& sampling);
void read_l2_cache(const Sampling& sampling);
void read_core_samples(const Sampling& sampling);
void list_frequencies(const Sampling& sampling);
void read_hbm(const Sampling& sampling);
void read_hccs(const Sampling& sampling);
void read_pcie(const Sampling& sampling);
void read_networks(const Sampling& sampling);
void read_cpu_usage(const Sampling& sampling);
void read_memory_usage(const Sampling& sampling);

// Runs all of them.
void add_side_tables(const Sampling& sampling);

}  // namespace npuscope::profile::capture
