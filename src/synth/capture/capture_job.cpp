#include "synth/capture/capture_job.h"

#include <fmt/core.h>

#include <deque>

#include "base/error.h"
#include "synth/capture/device_recorder.h"
#include "synth/capture/framework_recorder.h"
#include "synth/capture/host_recorder.h"
#include "synth/capture/metadata.h"
#include "synth/training/program.h"

namespace npuscope::synth {

namespace {

constexpr std::uint32_t kModelId = 1;
constexpr std::uint32_t kFirstThread = 4242;
constexpr std::uint16_t kCommunicationStream = 1;
constexpr std::uint16_t kFirstComputeStream = 2;
constexpr std::uint32_t kLastTaskId = 65534;
// The runtime queues a flip at least this many tasks after the wrap.
constexpr std::uint32_t kFlipDelay = 2;
// The host blocks when this many launches are waiting.
constexpr std::size_t kQueueDepth = 1000;

struct TrueOp {
  std::uint16_t device = 0;
  std::string name;
  Interval span;
};

// A kernel that the host has launched.
struct Launched {
  const Kernel* kernel = nullptr;
  std::string name;
  // Flips that were due come first.
  std::vector<StreamTask> tasks;
};

// Plays the job on one device after the other, with the host running ahead as it does.
class Player {
 public:
  Player(const CaptureJob& job, HostRecorder& host, DeviceRecorder& device, std::uint16_t id,
         std::vector<TrueOp>& truth)
      : job_(job), host_(host), device_(device), id_(id), truth_(truth), next_unique_id_(job.first_task_id) {}

  void play_eagerly(const std::vector<const Kernel*>& kernels, std::optional<FrameworkRecorder>& framework) {
    std::deque<Nanos> waiting;
    for (std::int64_t step = 0; step < job_.model.steps; ++step) {
      if (framework) framework->begin_step(step + 1);
      for (std::size_t index = 0; index < kernels.size(); ++index) {
        if (job_.most_ops != 0 && launches_ == job_.most_ops) return;
        const std::uint32_t thread = kFirstThread + launches_ % job_.threads;
        host_.use_thread(thread);
        if (framework) framework->begin_launch(*kernels[index], thread, 2 * index >= kernels.size());
        const Launched launched = launch(*kernels[index]);
        if (framework) framework->end_launch();
        if (job_.unmatched_period != 0 && launches_ % job_.unmatched_period == 0) {
          run_flips(launched);
        } else {
          run(launched);
        }
        waiting.push_back(free_at_);
        if (waiting.size() < kQueueDepth) continue;
        host_.synchronise(waiting[kQueueDepth / 2]);
        waiting.erase(waiting.begin(), waiting.begin() + kQueueDepth / 2);
      }
      host_.synchronise(free_at_);
      if (framework) framework->end_step();
    }
  }

  void play_graph(std::span<const Kernel* const> kernels) {
    if (job_.most_ops != 0) kernels = kernels.first(std::min<std::size_t>(kernels.size(), job_.most_ops));
    host_.use_thread(kFirstThread);
    host_.begin_model_load(kModelId, "made_up_transformer");
    std::vector<Launched> graph;
    for (const Kernel* kernel : kernels) graph.push_back(launch(*kernel));
    host_.end_model_load(kModelId);
    for (std::int64_t iteration = 1; iteration <= job_.model.steps; ++iteration) {
      const auto mark = [&](std::uint16_t point) {
        free_at_ = std::max(free_at_, host_.now()) + 100 * kTick;
        device_.step_point(point, kModelId, iteration, free_at_);
      };
      // The model's start, the forward pass, the backward pass's end, and the model's end.
      mark(0);
      mark(2);
      for (const Launched& launched : graph) run(launched);
      mark(3);
      mark(1);
      host_.synchronise(free_at_);
    }
  }

  Nanos free_at() const { return free_at_; }

 private:
  TaskKind kind_of(const Kernel& kernel) const {
    if (kernel.core == "AI_CPU") return TaskKind::ai_cpu;
    // Older chips have one kind of core.
    if (job_.platform_version != 5 && job_.platform_version < 15) return TaskKind::cube;
    if (kernel.core == "MIX_AIC") return TaskKind::mixed_cube;
    if (kernel.core == "MIX_AIV") return TaskKind::mixed_vector;
    return kernel.core == "AI_CORE" ? TaskKind::cube : TaskKind::vector;
  }

  void add_task(Launched& launched, TaskKind kind, std::uint16_t stream) {
    StreamTask& next = next_tasks_
                           .try_emplace(stream, StreamTask{kind, id_, stream, 0,
                                                           static_cast<std::uint32_t>(job_.first_task_id)})
                           .first.value();
    if (job_.platform_version >= 15) {
      next.id = next_unique_id_++;
    } else if (next.id > kLastTaskId) {
      next.id = 0;
      ++next.flips;
    } else if (logged_flips_[stream] < next.flips && next.id >= kFlipDelay && launched.tasks.empty() &&
               job_.platform_version != 0) {
      next.kind = TaskKind::flip;
      ++logged_flips_[stream];
      host_.flip(launched.tasks.emplace_back(next));
      ++next.id;
    }
    next.kind = kind;
    next.blocks = kind == TaskKind::vector ? kVectorCores : next.has_counters() ? kCubeCores : 0;
    launched.tasks.push_back(next);
    ++next.id;
  }

  Launched launch(const Kernel& kernel) {
    Launched launched{&kernel};
    if (kernel.exchange != Exchange::none) {
      launched.name = fmt::format("hcom_{}_", kernel.type);
      add_task(launched, TaskKind::notify_wait, kCommunicationStream);
      add_task(launched, TaskKind::copy, kCommunicationStream);
      host_.launch_collective(kernel, std::span(launched.tasks).last(2));
    } else {
      launched.name = fmt::format("aclnn{0}_{0}", kernel.type);
      if (job_.has_distinct_names) launched.name += fmt::format("_{}", launches_);
      add_task(launched, kind_of(kernel), kFirstComputeStream + launches_ % job_.streams);
      host_.launch_kernel(kernel, launched.name, launched.tasks.back());
    }
    ++launches_;
    return launched;
  }

  void run_flips(const Launched& launched) {
    free_at_ = std::max(free_at_, host_.now()) + 50 * kTick;
    if (launched.tasks.front().kind == TaskKind::flip) device_.flip(launched.tasks.front(), free_at_);
  }

  void run(const Launched& launched) {
    run_flips(launched);
    const Nanos start = free_at_ + kTick;
    for (const StreamTask& task : launched.tasks) {
      if (task.kind == TaskKind::flip) continue;
      const Nanos nominal = task.kind == TaskKind::notify_wait ? 0 : launched.kernel->duration;
      const Nanos duration = (nominal / kTick + 100 + static_cast<Nanos>(truth_.size() % 37)) * kTick;
      device_.run(task, {free_at_ + kTick, free_at_ + kTick + duration});
      free_at_ += kTick + duration;
    }
    truth_.push_back({id_, launched.name, {kCaptureBegin + start, kCaptureBegin + free_at_}});
  }

  const CaptureJob& job_;
  HostRecorder& host_;
  DeviceRecorder& device_;
  std::uint16_t id_;
  std::vector<TrueOp>& truth_;
  HashMap<std::uint16_t, StreamTask> next_tasks_;
  HashMap<std::uint16_t, std::uint16_t> logged_flips_;
  std::uint32_t next_unique_id_;
  std::int64_t launches_ = 0;
  Nanos free_at_ = 0;
};

}  // namespace

Value write_capture(const CaptureJob& job, const std::filesystem::path& folder, OutputSet& outputs) {
  if (job.streams < 1 || job.streams > 2000 || job.threads < 1 || job.slice_bytes < 1) {
    throw usage_error("a capture needs 1 to 2,000 streams, a thread, and a size for its slices");
  }
  const StageProgram program = program_of(job.model, 0);
  const std::filesystem::path capture =
      job.has_framework ? folder / "PROF_000001_20260921141320000_MADEUP" : folder;
  HostRecorder host(job, capture, outputs);
  std::optional<FrameworkRecorder> framework;
  if (job.has_framework) framework.emplace(job, host);
  std::vector<TrueOp> truth;
  Nanos end = 0;
  for (const std::int64_t id : job.devices) {
    DeviceRecorder device(job, id, capture, outputs);
    Player player(job, host, device, id, truth);
    job.is_graph ? player.play_graph(program.kernels) : player.play_eagerly(program.kernels, framework);
    end = std::max(host.now(), player.free_at()) + 1'000'000;
    device.finish(end);
  }
  for (std::int64_t task = 0; task < job.dpu_tasks; ++task) host.launch_on_dpu(task);
  if (framework) framework->finish(folder, outputs);
  host.finish(end);
  return Value().set(
      "ops",
      TableOf<TrueOp>("ops", "The operators that ran", std::move(truth))
          .add({"device", "The device"}, &TrueOp::device)
          .add({"name", "Its name; a collective's lacks the numbers"}, &TrueOp::name)
          .add({"start_ns", "Since the Unix epoch", "ns"}, [](const TrueOp& op) { return op.span.start; })
          .add({"duration_ns", "How long it ran", "ns"}, [](const TrueOp& op) { return op.span.length(); })
          .table());
}

}  // namespace npuscope::synth
