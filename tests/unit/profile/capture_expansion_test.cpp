#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "profile/read/capture/read_capture.h"
#include "synth/capture/capture_job.h"
#include "synth/capture/metadata.h"
#include "synth/capture/record_files.h"

namespace npuscope {
namespace {

namespace fs = std::filesystem;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;
using synth::RecordBytes;

constexpr uint16_t kStream = 77;
constexpr uint16_t kTask = 5;

uint64_t ticks_of(Nanos time) { return synth::device_ticks(time - synth::kCaptureBegin); }

// Adds a copy that no host launched, and the AI CPU's records of it and of its collective.
void add_expanded_copy(const fs::path& data, uint64_t group, Interval span) {
  std::ofstream log(data / "stars_soc.data.0.slice_1", std::ios::binary);
  for (const unsigned is_end : {0, 1}) {
    log << std::string_view(RecordBytes<64>()
                                .set<uint16_t, 0>(is_end | 11 << 10)
                                .set<uint16_t, 2>(0x6BD3)
                                .set<uint16_t, 4>(kStream)
                                .set<uint16_t, 6>(kTask)
                                .set<uint64_t, 8>(ticks_of(is_end != 0 ? span.end : span.start)));
  }
  const auto header = RecordBytes<256>().set<uint16_t, 0>(0x5A5A).set<uint16_t, 2>(6000).set<uint64_t, 16>(
      ticks_of(span.start));
  std::ofstream(data / "aicpu.data.0.slice_0", std::ios::binary)
      << std::string_view(
             RecordBytes(header).set<uint32_t, 4>(10).set<uint8_t, 24>(2).set<uint64_t, 42>(group))
      << std::string_view(RecordBytes(header)
                              .set<uint32_t, 4>(13)
                              .set<uint64_t, 40>(group)
                              .set<uint32_t, 52>(3)
                              .set<uint64_t, 72>(ticks_of(span.start))
                              .set<uint64_t, 104>(4096)
                              .set<uint32_t, 112>(kTask)
                              .set<uint16_t, 120>(kStream)
                              .set<uint8_t, 126>(5));
}

TEST(CaptureExpansion, TasksThatTheAiCpuExpandsJoinTheirCollective) {
  const fs::path folder = fs::temp_directory_path() / ("npuscope-expansion-" + std::to_string(::getpid()));
  OutputSet outputs;
  synth::write_capture({.model = {.tp = 2}, .most_ops = 30}, folder, outputs);
  outputs.commit();
  const profile::Profile before = profile::capture::read_capture(folder, {});
  const profile::Collective& target = before.collectives.at(1);
  const Nanos start = before.ops[target.op].start + 200;
  add_expanded_copy(folder / "device_0/data", target.group_hash, {start, start + 1000});
  const profile::Profile after = profile::capture::read_capture(folder, {});
  fs::remove_all(folder);

  EXPECT_EQ(after.ops.size(), before.ops.size());
  EXPECT_EQ(after.collectives[0].task_count, before.collectives[0].task_count);
  EXPECT_FALSE(after.collectives[0].is_retried);
  const profile::Collective& expanded = after.collectives[1];
  EXPECT_TRUE(expanded.is_retried);
  ASSERT_EQ(expanded.task_count, target.task_count + 1);
  const profile::CollectiveTask& copy = after.collective_tasks[expanded.first_task + 1];
  EXPECT_EQ(std::tuple(copy.start, copy.duration, copy.bytes, copy.remote_rank, after.strings[copy.link]),
            std::tuple(start, 1000, 4096U, 3U, "HCCS_SW"));
}

}  // namespace
}  // namespace npuscope
