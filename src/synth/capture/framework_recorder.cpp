#include "synth/capture/framework_recorder.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/json_writer.h"
#include "synth/capture/metadata.h"

namespace npuscope::synth {

namespace {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

constexpr uint32_t kProcess = 4242;
constexpr uint32_t kMainThread = 4100;
constexpr uint32_t kAutogradThread = 4101;
// A step, and its forward or backward range.
constexpr std::size_t kRangeDepth = 2;
constexpr uint64_t kModules = 3;
constexpr std::size_t kLiveBlocks = 8;
constexpr int64_t kWorkspacePeriod = 7;
constexpr int64_t kWorkspaceBytes = 1 << 20;

std::string tagged(std::uint16_t tag, std::string_view bytes) {
  return std::string(RecordBytes<6>().set<std::uint16_t, 0>(tag).set<uint32_t, 2>(bytes.size()))
      .append(bytes);
}

Value settings_of(const CaptureJob& job) {
  const Value common =
      Value::Object{{"activities", Value::Array{"ProfilerActivity.CPU", "ProfilerActivity.NPU"}},
                    {"record_shapes", true},
                    {"profile_memory", true},
                    {"with_stack", true}};
  const Value experimental = Value::Object{{"_profiler_level", fmt::format("Level{}", job.model.level)},
                                           {"_export_type", Value::Array{"text"}}};
  return Value::Object{
      {"config", Value::Object{{"common_config", common}, {"experimental_config", experimental}}},
      {"start_info",
       Value::Object{
           {"syscnt_enable", true}, {"freq", 100}, {"start_cnt", host_ticks(0)}, {"start_monotonic", 0}}},
      {"end_info", Value::Object{{"collectionTimeEnd", kCaptureBegin}, {"MonotonicTimeEnd", 0}}},
      {"rank_id", job.framework_rank}};
}

}  // namespace

uint64_t FrameworkRecorder::tick() {
  host_.idle(5 * kTick);
  return host_ticks(host_.now() - kTick);
}

void FrameworkRecorder::add(const std::string& file, std::string_view record) {
  files_["torch." + file] += record;
}

void FrameworkRecorder::open(OpenOperator op) {
  op.thread = thread_;
  op.start = tick();
  open_.push_back(std::move(op));
}

void FrameworkRecorder::close_until(std::size_t depth) {
  for (; open_.size() > depth; open_.pop_back()) {
    const OpenOperator& op = open_.back();
    std::string record(RecordBytes<58>()
                           .set<uint64_t, 0>(op.start)
                           .set<uint64_t, 8>(tick())
                           .set<int64_t, 16>(op.sequence)
                           .set<uint64_t, 24>(kProcess)
                           .set<uint64_t, 32>(op.thread)
                           .set<uint64_t, 40>(op.thread)
                           .set<uint64_t, 48>(op.scope == Scope::backward ? 1 : 0)
                           .set<Scope, 56>(op.scope));
    record += tagged(2, op.name);
    if (!op.shapes.empty())
      record += tagged(3, "c10::BFloat16;float") + tagged(4, op.shapes) +
                tagged(8, "model.py(12): forward;train.py(40): main");
    add("op_range", tagged(1, record));
  }
}

void FrameworkRecorder::mark(Mark kind, uint32_t thread) {
  const std::string record(RecordBytes<40>()
                               .set<uint64_t, 0>(tick())
                               .set<Mark, 8>(kind)
                               .set<int64_t, 16>(launches_)
                               .set<uint64_t, 24>(thread)
                               .set<uint64_t, 32>(kProcess));
  add("op_mark", tagged(2, record + tagged(1, queued_name_)));
}

void FrameworkRecorder::python_call(uint64_t key, bool is_return) {
  add("python_tracer_func", RecordBytes<33>()
                                .set<uint64_t, 0>(tick())
                                .set<uint64_t, 8>(thread_)
                                .set<uint64_t, 16>(kProcess)
                                .set<uint64_t, 24>(key)
                                .set<bool, 32>(is_return));
}

void FrameworkRecorder::change_memory(Block block, Action action, uint32_t thread) {
  constexpr uint8_t kNpu = 20;
  constexpr int64_t kStream = 0xAAAA0000;
  const int64_t change = action == Action::allocate ? block.bytes : -block.bytes;
  if (action != Action::deactivate) allocated_ += change;
  reserved_ = std::max(reserved_, allocated_);
  add("memory_usage",
      tagged(3, RecordBytes<77>()
                    .set<int64_t, 0>(block.address)
                    .set<uint64_t, 8>(tick())
                    .set<int64_t, 16>(change)
                    .set<int64_t, 24>(allocated_)
                    .set<int64_t, 32>(reserved_)
                    .set<int64_t, 40>(allocated_ + (action == Action::release ? block.bytes : 0))
                    .set<int64_t, 48>(kStream)
                    .set<uint8_t, 56>(kNpu)
                    .set<bool, 58>(thread != thread_)
                    .set<Action, 59>(action)
                    .set<uint64_t, 61>(thread)
                    .set<uint64_t, 69>(kProcess)));
}

// It takes the address of the oldest block, as a caching allocator would.
void FrameworkRecorder::allocate_output(int64_t bytes) {
  const auto slot = static_cast<std::size_t>(launches_ - 1) % kLiveBlocks;
  if (slot < live_.size()) {
    change_memory(live_[slot], Action::release, thread_);
    change_memory(live_[slot], Action::deactivate, thread_);
  } else {
    live_.push_back({static_cast<int64_t>(slot + 1) << 36});
  }
  live_[slot].bytes = bytes;
  open({"empty_tensor"});
  change_memory(live_[slot], Action::allocate, thread_);
  close_until(open_.size() - 1);
}

void FrameworkRecorder::begin_step(int64_t step) {
  close_until(0);
  thread_ = job_.has_no_task_queue ? kProcess : kMainThread;
  open({fmt::format("ProfilerStep#{}", step), Scope::user});
  const uint64_t start = tick();
  add("gc_record",
      RecordBytes<24>().set<uint64_t, 0>(kProcess).set<uint64_t, 8>(start).set<uint64_t, 16>(tick()));
  open({"forward", Scope::user});
}

void FrameworkRecorder::begin_launch(const Kernel& kernel, uint32_t thread, bool is_backward) {
  ++launches_;
  launching_thread_ = thread;
  if (is_backward && open_.back().name == "forward") {
    close_until(1);
    open({"backward", Scope::user});
  }
  thread_ = job_.has_no_task_queue ? thread : is_backward ? kAutogradThread : kMainThread;
  python_call(launches_ % kModules, false);
  if (!is_backward) {
    awaiting_gradients_.push_back(launches_);
  } else if (!awaiting_gradients_.empty()) {
    open({fmt::format("autograd::engine::evaluate_function: {}Backward0", kernel.type), Scope::backward,
          awaiting_gradients_.back()});
    awaiting_gradients_.pop_back();
  }
  const bool is_collective = kernel.exchange != Exchange::none;
  open({(is_collective ? "c10d::" : "aten::") + kernel.type, Scope::function, is_backward ? -1 : launches_,
        kernel.input_shapes});
  allocate_output(kernel.bytes);
  queued_name_ = (is_collective ? "Hccl" : "aclnn") + kernel.type;
  open({queued_name_});
  if (job_.has_no_task_queue) return;
  mark(Mark::enqueue_start, thread_);
  mark(Mark::enqueue_end, thread_);
  close_until(kRangeDepth);
  mark(Mark::dequeue_start, thread);
  if (is_collective || launches_ % kWorkspacePeriod != 0) return;
  for (const Action action : {Action::allocate, Action::release})
    change_memory({kWorkspaceBytes, kWorkspaceBytes}, action, thread);
}

void FrameworkRecorder::end_launch() {
  job_.has_no_task_queue ? close_until(kRangeDepth) : mark(Mark::dequeue_end, launching_thread_);
  python_call(0, true);
}

void FrameworkRecorder::end_step() { close_until(0); }

void FrameworkRecorder::finish(const std::filesystem::path& folder, OutputSet& outputs) {
  close_until(0);
  for (uint64_t key = 0; key < kModules; ++key) {
    const std::string name = key == 0 ? "model.py(12): forward" : fmt::format("Linear######{}", key);
    add("python_tracer_hash",
        tagged(5, std::string(RecordBytes<8>().set<uint64_t, 0>(key)) + tagged(1, name)));
  }
  for (const auto& [name, bytes] : files_) write_file(outputs, folder / "FRAMEWORK" / name, bytes);
  write_file(outputs, folder / fmt::format("profiler_info_{}.json", job_.framework_rank),
             to_json(settings_of(job_)));
  write_file(outputs, folder / "profiler_metadata.json", R"({"ENV_VARIABLES": {"HCCL_ALGO": ""}})");
}

}  // namespace npuscope::synth
