#include "profile/read/capture/op_finder.h"

#include <algorithm>
#include <utility>

namespace npuscope::profile::capture {

namespace {

// How far along a stream to look, since neighbouring tasks may overlap a little.
constexpr std::size_t kNeighbours = 64;

std::uint64_t key_of(std::uint64_t stream, std::uint32_t task) { return stream << 32 | task; }

}  // namespace

OpFinder::OpFinder(std::span<const Op> ops, std::uint32_t device, const Chip& chip) : ops_(ops) {
  for (const Op& op : std::ranges::equal_range(ops, device, {}, &Op::device)) {
    if (op.stream == kNone) continue;
    // With unique ids, a task is a stream of its own.
    streams_[chip.has_unique_task_ids() ? op.task_id : op.stream].ops.push_back(&op - ops.data());
  }
}

std::size_t OpFinder::started_by(Stream& stream, Nanos time) const {
  const auto is_answer = [&](std::size_t count) {
    return count <= stream.ops.size() && (count == 0 || ops_[stream.ops[count - 1]].start <= time) &&
           (count == stream.ops.size() || ops_[stream.ops[count]].start > time);
  };
  if (!is_answer(stream.hint) && !is_answer(++stream.hint)) {
    const auto start_of = [&](std::uint32_t op) { return ops_[op].start; };
    stream.hint = std::ranges::upper_bound(stream.ops, time, {}, start_of) - stream.ops.begin();
  }
  return stream.hint;
}

std::uint32_t OpFinder::running_at(TaskId id, std::uint32_t context, Nanos time) {
  const auto found = streams_.find(id.stream == kUnknownStream ? id.task : id.stream);
  if (found == streams_.end()) return kNone;
  Stream& stream = found.value();
  std::size_t strangers = 0;
  for (std::size_t count = started_by(stream, time); count > 0 && strangers < kNeighbours; --count) {
    const Op& op = ops_[stream.ops[count - 1]];
    if (op.task_id != id.task) {
      ++strangers;
    } else if (op.context == context) {
      return time <= op.end() ? stream.ops[count - 1] : kNone;
    }
  }
  return kNone;
}

std::uint32_t OpFinder::nearest(TaskId id, Nanos time) {
  const auto found = streams_.find(id.stream == kUnknownStream ? id.task : id.stream);
  if (found == streams_.end()) return kNone;
  Stream& stream = found.value();
  const std::size_t middle = started_by(stream, time);
  std::uint32_t best = kNone;
  Nanos best_distance = std::numeric_limits<Nanos>::max();
  const std::size_t end = std::min(middle + kNeighbours, stream.ops.size());
  for (std::size_t place = middle - std::min(middle, kNeighbours); place < end; ++place) {
    const Op& op = ops_[stream.ops[place]];
    const Nanos distance = std::max(op.start - time, time - op.end());
    if (op.task_id == id.task && distance < best_distance) {
      best = stream.ops[place];
      best_distance = distance;
    }
  }
  return best;
}

std::uint32_t OpFinder::next_run(TaskId id) {
  if (successors_.empty()) {
    successors_.resize(ops_.size() + 1, kNone);
    for (const auto& [stream_id, stream] : streams_) {
      for (auto op = stream.ops.rbegin(); op != stream.ops.rend(); ++op) {
        const auto entry = next_runs_.try_emplace(key_of(stream_id, ops_[*op].task_id), kNone).first;
        successors_[*op] = std::exchange(entry.value(), *op);
      }
    }
  }
  const auto found = next_runs_.find(key_of(id.stream == kUnknownStream ? id.task : id.stream, id.task));
  if (found == next_runs_.end() || found->second == kNone) return kNone;
  return std::exchange(found.value(), successors_[found->second]);
}

}  // namespace npuscope::profile::capture
