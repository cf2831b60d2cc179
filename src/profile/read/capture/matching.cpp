#include "profile/read/capture/matching.h"

#include <algorithm>
#include <span>

#include "base/grouping.h"
#include "base/parallel.h"

namespace npuscope::profile::capture {

namespace {

// Task ids that fall by this much have wrapped. No graph that is replayed spans as many on one stream.
constexpr std::uint32_t kWrapDrop = 3 << 14;
constexpr std::uint32_t kLastTaskId = 0xFFFF;
// A flip follows its wrap within this many tasks.
constexpr std::uint32_t kMostFlipDelay = 64;
// How far a device's clock may drift behind the host's, so that a task seems to start before its launch.
constexpr Nanos kMostSkew = 50'000'000;

// A launch or a run on one stream.
struct Turn {
  Nanos time = 0;
  std::uint32_t task_id = 0;
  std::uint32_t batch = 0;
  // In the host's or the device's tasks.
  std::uint32_t index = 0;
  std::uint16_t stream = 0;
  std::uint16_t flip_count = 0;
  bool is_subtask = false;
};

// Returns how many sub-tasks were held back from the batch of their task.
std::uint64_t count_flips(std::span<Turn> turns, std::span<const Flip> flips, bool is_device) {
  // The vendor never moves a stream's first sub-task, and our tables follow it (docs/compatibility.md).
  const std::size_t first_subtask = std::ranges::find_if(turns, &Turn::is_subtask) - turns.begin();
  std::uint64_t held_back = 0;
  std::size_t next = 0;
  std::uint32_t batch = 0;
  for (const Flip& flip : flips) {
    const std::size_t begin = next;
    for (; next < turns.size() && turns[next].time <= flip.time; ++next) turns[next].batch = batch;
    ++batch;
    if (flip.is_destroy || flip.task_id == 0 || flip.task_id == kLastTaskId) continue;
    // A flip is queued a little after the wrap, so the last small ids before it are in the new batch.
    const std::uint32_t limit = flip.task_id + (is_device ? 1 : 0);
    for (std::size_t back = next; back > begin && turns[back - 1].task_id < limit; --back) {
      if (back - 1 == first_subtask) {
        ++held_back;
      } else {
        turns[back - 1].batch = batch;
      }
    }
  }
  for (; next < turns.size(); ++next) turns[next].batch = batch;
  return held_back;
}

// Starts a new batch wherever the ids show a restart that no flip told of. Returns how many flips were
// due, which the one for a wrap in the capture's last moment is not.
std::uint32_t add_unlogged_wraps(std::span<Turn> turns, bool trust_flip_counts) {
  std::uint32_t added = 0;
  std::uint32_t due = 0;
  Turn previous = turns.empty() ? Turn() : turns.front();
  for (Turn& turn : turns) {
    const bool has_wrapped = turn.task_id + std::uint64_t{kWrapDrop} < previous.task_id ||
                             (trust_flip_counts && turn.flip_count != previous.flip_count);
    if (has_wrapped && turn.batch == previous.batch) {
      ++added;
      if (&turns.back() - &turn > kMostFlipDelay) ++due;
    }
    previous = turn;
    turn.batch += added;
  }
  return due;
}

// One stream's launches, for looking up by batch and task id.
class Launches {
 public:
  explicit Launches(std::span<Turn> turns) : turns_(turns) {
    sort_nearly_sorted(turns, key_of);
    for (std::size_t index = 0; index < turns.size(); ++index) {
      while (batch_starts_.size() <= turns[index].batch) batch_starts_.push_back(index);
    }
    batch_starts_.push_back(turns.size());
  }

  std::uint32_t batch_count() const { return batch_starts_.size() - 1; }

  // Of several launches with that id, such as updates of a graph's task, the latest before the run.
  const Turn* find(std::uint32_t batch, const Turn& run) {
    const std::uint64_t key = key_of({.task_id = run.task_id, .batch = batch});
    const auto has_key = [&](std::size_t index) {
      return index < turns_.size() && key_of(turns_[index]) == key;
    };
    // Tasks mostly run in the order of their launch.
    if (!has_key(hint_) && !has_key(++hint_)) {
      hint_ = std::ranges::lower_bound(turns_, key, {}, key_of) - turns_.begin();
      if (!has_key(hint_)) return nullptr;
    }
    if (!has_key(hint_ + 1) && !has_key(hint_ - 1)) return &turns_[hint_];
    const auto same = std::ranges::equal_range(turns_, key, {}, key_of);
    auto latest = std::max(std::ranges::upper_bound(same, run.time, {}, &Turn::time), same.begin() + 1) - 1;
    if (latest + 1 != same.end() && is_launched_by(latest[1].time, latest->time, run.time)) ++latest;
    return &*latest;
  }

  // The batch, from `batch` on, in which the run's id had last been launched when the run began.
  std::uint32_t batch_by_time(std::uint32_t batch, const Turn& run) const {
    for (std::uint32_t next = batch + 1; next < batch_count(); ++next) {
      const auto turns = of_batch(next);
      if (turns.empty()) continue;
      if (turns.front().time > run.time + kMostSkew) break;
      // The host may be a batch ahead, in which it has not come to this id.
      if (turns.back().task_id < run.task_id) continue;
      const Nanos previous = of_batch(batch).empty() ? 0 : time_of(batch, run.task_id);
      if (!is_launched_by(time_of(next, run.task_id), previous, run.time)) break;
      batch = next;
    }
    return batch;
  }

 private:
  static std::uint64_t key_of(const Turn& turn) { return std::uint64_t{turn.batch} << 32 | turn.task_id; }

  // Allows for skew only as far as cannot confuse a launch with the previous one of its id.
  static bool is_launched_by(Nanos launch, Nanos previous_launch, Nanos time) {
    return launch <= time + std::clamp<Nanos>((launch - previous_launch) / 8, 0, kMostSkew);
  }

  std::span<const Turn> of_batch(std::uint32_t batch) const {
    return turns_.subspan(batch_starts_[batch], batch_starts_[batch + 1] - batch_starts_[batch]);
  }

  // When a batch got to an id, or as near as it came.
  Nanos time_of(std::uint32_t batch, std::uint32_t task_id) const {
    const auto turns = of_batch(batch);
    return std::min(std::ranges::lower_bound(turns, task_id, {}, &Turn::task_id), turns.end() - 1)->time;
  }

  std::span<const Turn> turns_;
  std::vector<std::size_t> batch_starts_;
  std::size_t hint_ = 0;
};

struct Stream {
  std::span<Turn> launches;
  std::span<Turn> runs;
  std::span<Flip> host_flips;
  std::span<Flip> device_flips;
  MatchCounts counts;
};

// Numbers both sides' batches. Returns whether they can be trusted to mean the same.
bool number_batches(Stream& stream, const Side& device) {
  sort_nearly_sorted(stream.launches, &Turn::time);
  if (device.chip->has_unique_task_ids()) return true;
  const bool has_flips = device.has_flips();
  if (has_flips) {
    sort_nearly_sorted(stream.host_flips, &Flip::time);
    sort_nearly_sorted(stream.device_flips, &Flip::time);
    count_flips(stream.launches, stream.host_flips, /*is_device=*/false);
    stream.counts.held_back = count_flips(stream.runs, stream.device_flips, /*is_device=*/true);
  }
  const std::uint32_t unlogged =
      add_unlogged_wraps(stream.launches, !has_flips) + add_unlogged_wraps(stream.runs, false);
  if (has_flips) stream.counts.lost_flips = unlogged;
  if (stream.launches.empty() || stream.runs.empty()) return true;
  return has_flips && unlogged == 0 && stream.launches.back().batch == stream.runs.back().batch;
}

void match_stream(Stream& stream, const HostTasks& host, bool is_damaged, DeviceLog& device) {
  const bool flips_agree = number_batches(stream, *device.side);
  const bool goes_by_time = !flips_agree || (is_damaged && !device.side->chip->has_unique_task_ids());
  Launches launches(stream.launches);
  std::vector<char> has_run(stream.launches.size());
  std::uint32_t batch = 0;
  const Turn* last_matched = nullptr;
  std::uint32_t last_matched_run_batch = 0;
  std::int64_t batch_offset = 0;
  std::uint64_t offset_changes = 0;
  for (const Turn& run : stream.runs) {
    if (goes_by_time) {
      // Once the device has restarted its ids, the launches before that are spent.
      if (last_matched != nullptr && run.batch != last_matched_run_batch)
        batch = std::max(batch, last_matched->batch + 1);
      batch = launches.batch_by_time(batch, run);
    } else {
      batch = run.batch;
    }
    const Turn* launch = launches.find(batch, run);
    if (launch != nullptr && is_damaged && launch->time > run.time + kMostSkew) launch = nullptr;
    DeviceTask& task = device.tasks[run.index];
    task.batch = batch;
    if (launch == nullptr) continue;
    task.host = launch->index;
    task.stream = host.tasks[launch->index].stream;
    has_run[launch - stream.launches.data()] = 1;
    last_matched = launch;
    last_matched_run_batch = run.batch;
    const std::int64_t offset = std::int64_t{batch} - run.batch;
    offset_changes += std::exchange(batch_offset, offset) != offset ? 1 : 0;
  }
  if (device.side->has_flips()) stream.counts.lost_flips = std::max(stream.counts.lost_flips, offset_changes);
  for (std::size_t index = 0; index < has_run.size(); ++index) {
    if (has_run[index] == 0 && host.tasks[stream.launches[index].index].is_kernel)
      ++stream.counts.kernels_not_run;
  }
}

std::vector<Turn> launch_turns(const HostTasks& host, const Side& device) {
  std::vector<Turn> turns;
  reserve_large(turns, host.tasks.size());
  for (const HostTask& task : host.tasks) {
    if (task.device != device.device) continue;
    const std::uint16_t stream = device.chip->has_unique_task_ids() ? kUnknownStream : task.stream;
    turns.push_back({task.time, task.task_id, 0, static_cast<std::uint32_t>(&task - host.tasks.data()),
                     stream, task.flip_count});
  }
  return turns;
}

std::vector<Turn> run_turns(const std::vector<DeviceTask>& tasks) {
  std::vector<Turn> turns;
  reserve_large(turns, tasks.size());
  for (const DeviceTask& task : tasks) {
    turns.push_back({task.start, task.task_id, 0, static_cast<std::uint32_t>(turns.size()), task.stream, 0,
                     task.context != kNone});
  }
  return turns;
}

}  // namespace

MatchCounts match_tasks(const HostTasks& host, bool host_is_damaged, DeviceLog& device) {
  std::vector<Turn> launches;
  std::vector<Turn> runs;
  std::map<std::uint64_t, std::span<Turn>> launches_by_stream;
  std::map<std::uint64_t, std::span<Turn>> runs_by_stream;
  parallel_invoke(
      {[&] { launches_by_stream = group_rows(launches = launch_turns(host, *device.side), &Turn::stream); },
       [&] { runs_by_stream = group_rows(runs = run_turns(device.tasks), &Turn::stream); }});
  std::vector<Flip> host_flips = host.flips;
  std::erase_if(host_flips, [&](const Flip& flip) { return flip.device != device.side->device; });
  auto host_flips_by_stream = group_rows(host_flips, &Flip::stream);
  auto device_flips_by_stream = group_rows(device.scheduler.flips, &Flip::stream);

  for (const auto& [id, turns] : runs_by_stream) launches_by_stream.try_emplace(id);
  std::vector<Stream> streams;
  streams.reserve(launches_by_stream.size());
  for (const auto& [id, turns] : launches_by_stream) {
    streams.push_back({turns, runs_by_stream[id], host_flips_by_stream[id], device_flips_by_stream[id]});
  }
  const bool is_damaged = host_is_damaged || !device.losses.empty();
  parallel_for(streams.size(),
               [&](std::size_t index) { match_stream(streams[index], host, is_damaged, device); });
  MatchCounts total;
  for (const Stream& stream : streams) {
    total.kernels_not_run += stream.counts.kernels_not_run;
    total.held_back += stream.counts.held_back;
    total.lost_flips += stream.counts.lost_flips;
  }
  return total;
}

}  // namespace npuscope::profile::capture
