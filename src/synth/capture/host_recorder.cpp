#include "synth/capture/host_recorder.h"

#include <fmt/core.h>

#include "base/text.h"
#include "synth/capture/metadata.h"

namespace npuscope::synth {

namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;
using Tensor = std::array<std::int32_t, 11>;

constexpr uint16_t kAcl = 20000;
constexpr uint16_t kModel = 15000;
constexpr uint16_t kNode = 10000;
constexpr uint16_t kCommunication = 5500;
constexpr uint16_t kRuntime = 5000;
constexpr uint32_t kLaunchCall = 5;
constexpr uint32_t kMasterCall = 65537;
constexpr uint32_t kModelLoadCall = 65539;
constexpr uint32_t kSynchroniseCall = 196675;
constexpr uint32_t kLaunchKernelCall = 196696;
constexpr uint32_t kNoContext = 0xFFFFFFFF;
constexpr uint16_t kDpuDevice = 0x1000;

constexpr std::string_view kTypeDictionary =
    "5000_0:KERNEL_AICORE\n5000_1:KERNEL_AICPU\n5000_5:MEMCPY_ASYNC\n5000_14:NOTIFY_WAIT\n5000_66:KERNEL_"
    "AIVEC\n"
    "5000_98:FLIP_TASK\n5000_108:KERNEL_MIX_AIC\n5000_109:KERNEL_MIX_AIV\n5000_802:task_track\n5500_0:hccl_"
    "info\n"
    "5500_65537:master\n10000_0:node_basic_info\n10000_1:tensor_info\n10000_4:context_id_info\n10000_5:"
    "launch\n"
    "10000_10:hccl_op_info\n15000_0:graph_id_map\n15000_65539:ModelLoad\n20000_196675:"
    "aclrtSynchronizeStream\n"
    "20000_196696:aclrtLaunchKernel\n";

uint32_t core_number(TaskKind kind) {
  switch (kind) {
    case TaskKind::cube:
      return 0;
    case TaskKind::ai_cpu:
      return 1;
    case TaskKind::vector:
      return 2;
    case TaskKind::mixed_cube:
      return 4;
    case TaskKind::mixed_vector:
      return 5;
    default:
      return 9;
  }
}

// All are bfloat16 in the plain layout.
void add_tensors(std::string_view shapes, std::int32_t side, std::vector<Tensor>& tensors) {
  for (const std::string_view shape : split(shapes, ';')) {
    Tensor& tensor = tensors.emplace_back(Tensor{side, 2, 27});
    std::size_t place = 3;
    for (const std::string_view size : split(shape, ','))
      tensor.at(place++) = parse_number<std::int32_t>(size).value_or(0);
  }
}

}  // namespace

HostRecorder::HostRecorder(const CaptureJob& job, const std::filesystem::path& capture, OutputSet& outputs)
    : job_(job), folder_(capture / "host"), outputs_(outputs), files_(folder_, "", job.slice_bytes, outputs) {
  files_.add("unaging.additional.type_info_dic", kTypeDictionary);
}

template <std::size_t Size>
RecordBytes<Size> HostRecorder::header(uint16_t level, uint32_t type) const {
  return RecordBytes<Size>()
      .template set<uint16_t, 0>(0x5A5A)
      .template set<uint16_t, 2>(level)
      .template set<uint32_t, 4>(type)
      .template set<uint32_t, 8>(thread_)
      .template set<uint64_t, 16>(host_ticks(now_));
}

void HostRecorder::add(std::string_view series, std::string_view record) {
  files_.add(std::string(is_loading_ ? "unaging." : "aging.").append(series), record);
}

uint64_t HostRecorder::hash_of(const std::string& text) {
  const auto [entry, is_new] = hashes_.try_emplace(text, (hashes_.size() + 1) * Hash::kMultiplier);
  if (is_new) files_.add("unaging.additional.hash_dic", fmt::format("{}:{}\n", entry->second, text));
  return entry->second;
}

// Ends now, and takes a little time that varies.
void HostRecorder::call(uint16_t level, uint32_t type, Nanos begin, uint64_t item) {
  now_ += kTick * (20 + now_ / kTick % 23);
  add("api_event.data", header<40>(level, type)
                            .set<uint64_t, 16>(host_ticks(begin))
                            .set<uint64_t, 24>(host_ticks(now_))
                            .set<uint64_t, 32>(item));
  now_ += kTick;
}

void HostRecorder::synchronise(Nanos until) {
  const Nanos begin = std::exchange(now_, std::max(now_, until));
  call(kAcl, kSynchroniseCall, begin, 0);
}

void HostRecorder::track(const StreamTask& task, uint64_t kernel_hash) {
  now_ += 50 * kTick;
  const uint32_t id = job_.platform_version >= 15 ? task.id : task.id | task.flips << 16;
  add("compact.task_track", header<64>(kRuntime, 802)
                                .set<uint32_t, 12>(24)
                                .set<uint16_t, 24>(task.device)
                                .set<uint16_t, 26>(task.stream)
                                .set<uint32_t, 28>(id)
                                .set<uint64_t, 32>(static_cast<uint64_t>(task.kind))
                                .set<uint64_t, 40>(kernel_hash));
}

void HostRecorder::describe(const Kernel& kernel, uint64_t name, uint64_t type, const StreamTask& task) {
  now_ += kTick;
  if (task.is_mixed() && job_.platform_version < 15) {
    add("additional.context_id_info", header<256>(kNode, 4).set<uint64_t, 24>(name).set<uint32_t, 32>(1));
  }
  if (job_.model.level == 0) return;
  add("compact.node_basic_info",
      header<64>(kNode, 0)
          .set<uint64_t, 24>(name)
          .set<uint32_t, 32>(core_number(task.kind))
          .set<uint64_t, 36>(type)
          .set<uint32_t, 44>(task.blocks | (task.is_mixed() ? kMixRatio << 16 : 0)));
  if (kernel.exchange != Exchange::none) return;
  std::vector<Tensor> tensors;
  add_tensors(kernel.input_shapes, 0, tensors);
  add_tensors(kernel.output_shape, 1, tensors);
  for (std::size_t first = 0; first < tensors.size(); first += 5) {
    std::array<Tensor, 5> part{};
    const std::size_t count = std::min(part.size(), tensors.size() - first);
    std::copy_n(&tensors[first], count, part.begin());
    add("additional.tensor_info",
        header<256>(kNode, 1).set<uint64_t, 24>(name).set<uint32_t, 32>(count).set<decltype(part), 36>(part));
  }
}

void HostRecorder::launch_kernel(const Kernel& kernel, const std::string& name, const StreamTask& task) {
  const Nanos begin = now_;
  const uint64_t name_hash = hash_of(name);
  describe(kernel, name_hash, hash_of(kernel.type), task);
  const Nanos runtime_begin = now_;
  track(task, hash_of(kernel.type + "_high_performance"));
  call(kAcl, kLaunchKernelCall, runtime_begin, 0);
  call(kNode, kLaunchCall, begin, name_hash);
}

void HostRecorder::launch_collective(const Kernel& kernel, std::span<const StreamTask> tasks) {
  constexpr uint8_t kBfloat16 = 11;
  const Nanos begin = now_;
  const uint64_t name = hash_of(fmt::format("hcom_{}_", kernel.type));
  const uint64_t group = hash_of(fmt::format("group_name_{}", static_cast<int>(kernel.group)));
  describe(kernel, name, name, tasks.front());
  add("compact.hccl_op_info", header<64>(kNode, 10)
                                  .set<uint8_t, 25>(kBfloat16)
                                  .set<uint64_t, 26>(hash_of("MESH-RING"))
                                  .set<uint64_t, 34>(kernel.bytes / 2)
                                  .set<uint64_t, 42>(group));
  for (const StreamTask& task : tasks) {
    const Nanos task_begin = now_;
    const bool is_copy = task.kind == TaskKind::copy;
    track(task, 0);
    auto info = header<256>(kCommunication, 0).set<uint64_t, 24>(hash_of(is_copy ? "Memcpy" : "Notify_Wait"));
    info.set<uint64_t, 40>(group).set<uint32_t, 52>(1).set<uint32_t, 56>(2).set<uint32_t, 68>(kNoContext);
    add("additional.hccl_info", info.set<uint64_t, 112>(is_copy ? kernel.bytes : 0)
                                    .set<uint32_t, 124>(kBfloat16)
                                    .set<uint32_t, 128>(1));
    call(kCommunication, kMasterCall, task_begin, name);
  }
  call(kNode, kLaunchCall, begin, name);
}

void HostRecorder::flip(const StreamTask& flip) { track(flip, 0); }

void HostRecorder::launch_on_dpu(uint32_t task_id) {
  track({TaskKind::ai_cpu, kDpuDevice, 1, 0, task_id}, hash_of(fmt::format("dpu_kernel_{}", task_id)));
  const Nanos start = std::exchange(now_, now_ + 500 * kTick);
  add("compact.dpu_track", header<64>(kRuntime, 803)
                               .set<uint16_t, 24>(kDpuDevice)
                               .set<uint16_t, 26>(1)
                               .set<uint32_t, 28>(task_id)
                               .set<uint32_t, 32>(task_id % 2)
                               .set<uint64_t, 40>(host_ticks(start)));
}

void HostRecorder::model_event(uint32_t model) {
  add("api_event.data",
      header<40>(kModel, kModelLoadCall).set<uint64_t, 24>(~uint64_t{0}).set<uint64_t, 32>(model));
  now_ += kTick;
}

void HostRecorder::begin_model_load(uint32_t model, const std::string& name) {
  is_loading_ = true;
  model_event(model);
  add("additional.graph_id_map", header<256>(kModel, 0)
                                     .set<uint64_t, 24>(hash_of(name))
                                     .set<uint32_t, 32>(model)
                                     .set<uint32_t, 36>(model));
  now_ += kTick;
}

void HostRecorder::end_model_load(uint32_t model) {
  model_event(model);
  is_loading_ = false;
}

void HostRecorder::finish(Nanos end) {
  files_.flush();
  write_metadata(job_, std::nullopt, end, folder_, outputs_);
}

}  // namespace npuscope::synth
