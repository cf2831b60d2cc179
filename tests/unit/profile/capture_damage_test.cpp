#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <set>

#include "base/mapped_file.h"
#include "profile/read/capture/read_capture.h"
#include "profile/tables/tables.h"
#include "property.h"
#include "synth/capture/capture_job.h"

namespace npuscope {
namespace {

namespace fs = std::filesystem;

// A small capture of a random chip, which is removed again.
class RandomCapture {
 public:
  RandomCapture() : path_(fs::temp_directory_path() / ("npuscope-capture-" + std::to_string(::getpid()))) {
    synth::CaptureJob job;
    job.model.layers = 1;
    job.model.tp = *rc::gen::element(1, 2);
    job.most_ops = 30;
    job.platform_version = *rc::gen::element(0, 1, 4, 5, 7, 15);
    job.streams = *rc::gen::element(1, 3);
    job.threads = *rc::gen::element(1, 2);
    job.first_task_id = *rc::gen::element(0, 65528);
    job.slice_bytes = *rc::gen::element(2560, 3001, 100'000);
    OutputSet outputs;
    synth::write_capture(job, path_, outputs);
    for (const fs::path& file : outputs.commit()) {
      if (file.extension().native().starts_with(".slice_")) slices_.push_back(file);
    }
  }
  ~RandomCapture() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  profile::Profile read() const { return profile::capture::read_capture(path_, {}); }
  const fs::path& any_slice() const { return slices_[below(slices_.size())]; }
  static std::size_t below(std::size_t end) {
    return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, end));
  }

 private:
  fs::path path_;
  std::vector<fs::path> slices_;
};

// Replaces some bytes of a file by noise of any length.
void splice(const fs::path& path, std::size_t offset, std::size_t removed, std::size_t added) {
  std::string bytes(MappedFile(path).bytes());
  std::string noise(added, '\0');
  std::mt19937 random(offset);
  for (char& byte : noise) byte = static_cast<char>(random());
  std::ofstream(path, std::ios::binary) << bytes.replace(offset, removed, noise);
}

std::set<std::tuple<std::uint32_t, Nanos, Nanos>> times_of_tasks(const profile::Profile& profile) {
  std::set<std::tuple<std::uint32_t, Nanos, Nanos>> times;
  for (const profile::Task& task : profile.tasks) times.emplace(task.task_id, task.start, task.duration);
  return times;
}

PROPERTY(CaptureDamage, ACutIsListedAndCostsOnlyItsRecords) {
  const RandomCapture capture;
  const profile::Profile whole = capture.read();
  RC_ASSERT(whole.losses.empty());
  RC_ASSERT(whole.ops.size() == 30U);

  const fs::path& slice = capture.any_slice();
  const std::size_t size = fs::file_size(slice);
  const std::size_t cut = 1 + RandomCapture::below(std::min<std::size_t>(size, 200));
  splice(slice, size - cut, cut, 0);
  const profile::Profile damaged = capture.read();
  RC_ASSERT(!damaged.losses.empty());
  RC_ASSERT(std::ranges::includes(times_of_tasks(whole), times_of_tasks(damaged)));
  // No record is under 32 bytes, and the cut may touch one more at either end.
  RC_ASSERT(damaged.ops.size() + cut / 32 + 2 >= whole.ops.size());
}

PROPERTY(CaptureDamage, NoiseAnywhereLeavesTablesThatCanBeWritten) {
  const RandomCapture capture;
  const fs::path& slice = capture.any_slice();
  const std::size_t removed = RandomCapture::below(100);
  splice(slice, RandomCapture::below(fs::file_size(slice)), removed,
         *rc::gen::element<std::size_t>(0, 7, removed, 300));
  const auto damaged = std::make_shared<const profile::Profile>(capture.read());
  RC_ASSERT(damaged->ops.size() >= 25U);
  for (const profile::Op& op : damaged->ops) RC_ASSERT(op.duration >= 0);
  for (const std::string& name : profile::table_names(*damaged)) {
    const Table table = *profile::make_table(damaged, name);
    std::size_t rows = 0;
    table.for_rows(0, table.row_count(), [&](std::size_t, Table::RowCells) { ++rows; });
    RC_ASSERT(rows == table.row_count());
  }
}

}  // namespace
}  // namespace npuscope
