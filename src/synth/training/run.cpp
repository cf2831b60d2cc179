#include "synth/training/run.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>

#include "base/hash_map.h"

namespace npuscope::synth {

namespace {

constexpr Nanos kEpoch = 1'767'225'600'000'000'000;
constexpr double kAiCpuSlowdown = 40;
// Durations vary by this share, either way.
constexpr double kNoise = 0.01;
constexpr std::size_t kNoiseLevels = 2001;

std::int64_t stride_of(const TrainingJob& job, GroupRole role) {
  return role == GroupRole::tp ? 1 : role == GroupRole::dp ? job.tp : job.tp * job.dp;
}

std::int64_t size_of(const TrainingJob& job, GroupRole role) {
  return role == GroupRole::tp ? job.tp : role == GroupRole::dp ? job.dp : job.pp;
}

std::int64_t leader_of(const TrainingJob& job, std::int64_t rank, GroupRole role) {
  return rank - rank / stride_of(job, role) % size_of(job, role) * stride_of(job, role);
}

Nanos scaled(Nanos duration, double factor) {
  return static_cast<Nanos>(static_cast<double>(duration) * factor);
}

class Cluster {
 public:
  Cluster(const TrainingJob& job, const std::vector<StageProgram>& stages)
      : job_(job), stages_(stages), runs_(job.ranks()), ranks_(job.ranks()) {}

  std::vector<std::vector<KernelRun>> run() {
    for (bool has_moved = true; has_moved;) {
      has_moved = false;
      for (std::int64_t rank = 0; rank < job_.ranks(); ++rank) {
        while (advance(rank)) has_moved = true;
      }
    }
    return std::move(runs_);
  }

 private:
  struct Rank {
    Nanos now = kEpoch;
    bool is_waiting = false;
    // The sends of activations, and of gradients, that it has yet to receive.
    std::array<std::deque<KernelRun>, 2> arriving;
  };

  Nanos start_of(std::int64_t rank) const {
    return ranks_[rank].now + static_cast<Nanos>(job_.host_gap_us * 1e3);
  }

  void finish(std::int64_t rank, Nanos end, Nanos work) {
    const Nanos start = start_of(rank);
    runs_[rank].push_back({start, end - start, std::max<Nanos>(0, end - start - work)});
    ranks_[rank].now = end;
    ranks_[rank].is_waiting = false;
  }

  Nanos compute_time(std::int64_t rank, const Kernel& kernel) const {
    const std::size_t level =
        Hash()(Hash()(runs_[rank].size()) ^ static_cast<std::size_t>(rank)) % kNoiseLevels;
    double factor = 1 + kNoise * (2 * static_cast<double>(level) / kNoiseLevels - 1);
    if (rank == job_.slow_rank) factor *= job_.slowdown;
    if (kernel.type == job_.slow_type) factor *= job_.slowdown;
    if (kernel.type == job_.ai_cpu_type) factor *= kAiCpuSlowdown;
    return scaled(kernel.duration, factor);
  }

  bool join_collective(std::int64_t rank, const Kernel& kernel) {
    if (ranks_[rank].is_waiting) return false;
    ranks_[rank].is_waiting = true;
    std::vector<std::int64_t>& arrived = arrived_[{kernel.group, leader_of(job_, rank, kernel.group)}];
    arrived.push_back(rank);
    if (std::ssize(arrived) < size_of(job_, kernel.group)) return true;
    Nanos last = 0;
    Nanos work = kernel.duration;
    for (const std::int64_t member : arrived) {
      last = std::max(last, start_of(member));
      if (member == job_.slow_link) work = scaled(kernel.duration, job_.slowdown);
    }
    // A slow link holds up the whole ring, but only its sender spends the time transferring.
    for (const std::int64_t member : arrived)
      finish(member, last + work, member == job_.slow_link ? work : kernel.duration);
    arrived.clear();
    return true;
  }

  // False if the rank is done, or must wait.
  bool advance(std::int64_t rank) {
    const std::vector<const Kernel*>& program = stages_[job_.stage_of(rank)].kernels;
    if (runs_[rank].size() == program.size() * job_.steps) return false;
    const Kernel& kernel = *program[runs_[rank].size() % program.size()];
    if (kernel.exchange == Exchange::collective) return join_collective(rank, kernel);
    if (kernel.exchange == Exchange::receive) {
      std::deque<KernelRun>& arriving = ranks_[rank].arriving[kernel.is_backward];
      if (arriving.empty()) return false;
      const KernelRun sent = arriving.front();
      arriving.pop_front();
      finish(rank, std::max(start_of(rank), sent.start) + sent.duration, sent.duration);
      return true;
    }
    const bool is_send = kernel.exchange == Exchange::send;
    const Nanos work = is_send ? scaled(kernel.duration, rank == job_.slow_link ? job_.slowdown : 1)
                               : compute_time(rank, kernel);
    finish(rank, start_of(rank) + work, work);
    if (is_send)
      ranks_[peer_of(job_, rank, kernel)].arriving[kernel.is_backward].push_back(runs_[rank].back());
    return true;
  }

  const TrainingJob& job_;
  const std::vector<StageProgram>& stages_;
  std::vector<std::vector<KernelRun>> runs_;
  std::vector<Rank> ranks_;
  std::map<std::pair<GroupRole, std::int64_t>, std::vector<std::int64_t>> arrived_;
};

}  // namespace

std::vector<std::int64_t> group_of(const TrainingJob& job, std::int64_t rank, GroupRole role) {
  std::vector<std::int64_t> ranks(size_of(job, role));
  for (std::int64_t index = 0; index < std::ssize(ranks); ++index) {
    ranks[index] = leader_of(job, rank, role) + index * stride_of(job, role);
  }
  return ranks;
}

std::int64_t peer_of(const TrainingJob& job, std::int64_t rank, const Kernel& kernel) {
  const bool is_earlier = kernel.is_backward != (kernel.exchange == Exchange::receive);
  const std::int64_t size = size_of(job, kernel.group);
  const std::int64_t stride = stride_of(job, kernel.group);
  return leader_of(job, rank, kernel.group) + (rank / stride + (is_earlier ? size - 1 : 1)) % size * stride;
}

std::vector<std::vector<KernelRun>> run_job(const TrainingJob& job, const std::vector<StageProgram>& stages) {
  return Cluster(job, stages).run();
}

}  // namespace npuscope::synth
