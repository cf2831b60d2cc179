#pragma once

#include <random>

#include "synth/capture/capture_job.h"
#include "synth/capture/record_files.h"
#include "synth/capture/task.h"

namespace npuscope::synth {

// Writes what one device logs, in the form of its chip.
class DeviceRecorder {
 public:
  DeviceRecorder(const CaptureJob& job, std::int64_t device, const std::filesystem::path& capture,
                 OutputSet& outputs);

  void run(const StreamTask& task, Interval span);
  void flip(const StreamTask& flip, Nanos time);
  void step_point(std::uint16_t point, std::uint32_t model, std::uint64_t iteration, Nanos time);
  void finish(Nanos end);

 private:
  using Counts = std::array<std::uint64_t, 8>;

  void log_stars(const StreamTask& task, Interval span);
  void log_hwts(const StreamTask& task, Interval span);
  void log_states(const StreamTask& task, Interval span);
  void count_stars(const StreamTask& task, Interval span);
  void count_v6(const StreamTask& task, Interval span);
  void count_untimed(const StreamTask& task, Interval span);
  Counts counts_within(std::uint64_t cycles);
  std::uint32_t id_words(const StreamTask& task) const;

  const CaptureJob& job_;
  std::int64_t device_;
  std::filesystem::path folder_;
  OutputSet& outputs_;
  RecordFiles files_;
  std::minstd_rand random_;
  unsigned logged_ = 0;
  unsigned counted_ = 0;
};

}  // namespace npuscope::synth
