#include "profile/read/capture/host_tasks.h"

#include <algorithm>
#include <map>

#include "base/large_vector.h"
#include "profile/read/capture/captured_graphs.h"
#include "profile/read/capture/descriptions.h"
#include "profile/read/capture/thread_calls.h"

namespace npuscope::profile::capture {

namespace {

constexpr std::uint16_t kMaintenanceTask = 6;
constexpr std::uint16_t kFlipTask = 98;
constexpr std::uint16_t kStreamDestroyed = 0xFFFF;
constexpr std::uint32_t kFftsPlusCore = 6;

// What a runtime task type means for linking.
struct RuntimeType {
  StringId name{};
  // The core of a kernel that comes without a node call.
  StringId core{};
  // The core of a kernel inside a communication call.
  StringId communication_core{};
  bool is_kernel = false;
  bool is_ai_cpu = false;
  bool is_mixed = false;
  bool is_simt = false;
  bool is_ffts_plus = false;
  bool is_stars_common = false;
  bool is_copy = false;
};

RuntimeType classify(StringId id, StringPool& strings) {
  constexpr std::array<std::array<std::string_view, 3>, 6> kCores = {{
      {"KERNEL_AICORE", "AI_CORE", kCommunicationCore},
      {"KERNEL_AICPU", "AI_CPU", "HCCL_AI_CPU"},
      {"KERNEL_AIVEC", "AI_VECTOR_CORE"},
      {"KERNEL_SIMT", "AI_VECTOR_CORE"},
      {"KERNEL_MIX_AIC", "MIX_AIC"},
      {"KERNEL_MIX_AIV", "MIX_AIV"},
  }};
  const std::string_view name = strings[id];
  RuntimeType type{.name = id,
                   .is_kernel = name.starts_with("KERNEL"),
                   .is_ai_cpu = name == "KERNEL_AICPU",
                   .is_mixed = name.starts_with("KERNEL_MIX_"),
                   .is_simt = name == "KERNEL_SIMT",
                   .is_ffts_plus = name == "FFTS_PLUS",
                   .is_stars_common = name == "STARS_COMMON",
                   .is_copy = name == "MEMCPY_ASYNC"};
  for (const auto& [kernel, core, communication_core] : kCores) {
    if (kernel != name) continue;
    type.core = strings.intern(core);
    if (!communication_core.empty()) type.communication_core = strings.intern(communication_core);
  }
  return type;
}

// The calls around a task. A level without one is null.
struct Surroundings {
  const ApiCall* node = nullptr;
  const NodeContents* contents = nullptr;
  const ApiCall* transfer = nullptr;
};

class Linker {
 public:
  Linker(const Side& host, HostRecords& records, Names& names, Profile& profile)
      : host_(host),
        records_(records),
        names_(names),
        profile_(profile),
        strings_(profile.strings),
        descriptions_(names, profile.op_infos),
        graphs_(records),
        has_details_(profile.level != 0) {}

  HostTasks link() {
    reserve_large(result_.tasks, records_.tracks.size());
    for (std::size_t next = 0; next < records_.tracks.size();) {
      const auto tracks = of_thread(records_.tracks, records_.tracks[next].thread);
      link_thread(tracks);
      next += tracks.size();
    }
    add_dpu_tasks();
    for (const LogicalStream& stream : records_.logical_streams) {
      for (const std::uint32_t physical : stream.physical) profile_.logical_streams[physical] = stream.id;
    }
    profile_.losses.add({"missing_node_info",
                         without_node_info_,
                         "operator",
                         host_.file_of("compact.node_basic_info"),
                         {},
                         "these operators were launched without a record of their type",
                         "their rows in op_summary, which have only a name and times, and op_statistic"});
    return std::move(result_);
  }

 private:
  void link_thread(std::span<const TaskTrack> tracks) {
    const ThreadCalls calls(records_, tracks.front().thread);
    name_models(calls, tracks.front().thread);
    Enclosure acl = calls.acl();
    Enclosure models = calls.models();
    Enclosure nodes = calls.nodes();
    Enclosure transfers = calls.transfers();
    HashMap<std::uint32_t, std::uint32_t> collective_of_node;
    for (const TaskTrack& track : tracks) {
      if (set_aside(track)) continue;
      HostTask task = plain_task(track);
      if (type_of(track).is_copy) task.copy = add_copy(track);
      const std::uint32_t model = models.innermost(track.time);
      const std::uint32_t node = nodes.innermost(track.time);
      const std::uint32_t transfer = transfers.innermost(track.time);
      task.model = task.op_model = model != kNone ? models.call(model).item : graphs_.model_of(track);
      Surroundings around;
      if (transfer != kNone) around.transfer = &transfers.call(transfer);
      if (node != kNone) {
        around.node = &nodes.call(node);
        around.contents = &calls.node_contents[node];
        task.call = nodes.index_in_calls(node);
      } else if (const std::uint32_t call = acl.innermost(track.time); call != kNone) {
        task.call = acl.index_in_calls(call);
      } else if (model != kNone) {
        task.call = models.index_in_calls(model);
      }

      if (is_compute(type_of(track), around)) {
        describe_compute(task, track, around);
      } else if (transfer != kNone) {
        task.contexts = context_range(calls.transfer_contents[transfer]);
      } else {
        describe_bare_kernel(task, track);
      }
      if (node != kNone && transfer != kNone) {
        const auto [entry, is_new] = collective_of_node.try_emplace(node, result_.collective_calls.size());
        if (is_new) add_collective_call(task, around);
        task.transfer_call = result_.transfer_calls.size();
        const bool is_main = strings_[names_.of_type(kCommunicationLevel, around.transfer->type)] == "master";
        result_.transfer_calls.push_back({entry->second, names_.of_hash(around.transfer->item), is_main,
                                          calls.transfer_contents[transfer].infos});
      }
      result_.tasks.push_back(task);
    }
  }

  // Takes the records that stand for no task of an NPU's stream.
  bool set_aside(const TaskTrack& track) {
    if (track.type == kFlipTask) {
      result_.flips.push_back({host_.clock.time(track.time), track.device, track.stream,
                               static_cast<std::uint16_t>(track.task_id),
                               track.flip_count == kStreamDestroyed});
    } else if (track.is_dpu && track.type != kMaintenanceTask) {
      dpu_kernels_[{track.device, track.task_id}] = track.kernel_hash;
    }
    return track.type == kFlipTask || track.type == kMaintenanceTask || track.is_dpu;
  }

  const RuntimeType& type_of(const TaskTrack& track) {
    if (track.type >= types_.size()) types_.resize(track.type + 1);
    RuntimeType& type = types_[track.type];
    if (type.name == StringId::none) type = classify(names_.of_type(kRuntimeLevel, track.type), strings_);
    return type;
  }

  HostTask plain_task(const TaskTrack& track) {
    const RuntimeType& type = type_of(track);
    return {.time = host_.clock.time(track.time),
            .type = type.name,
            .kernel_name = names_.of_hash(track.kernel_hash),
            .task_id = track.task_id,
            .device = track.device,
            .stream = track.stream,
            .flip_count = track.flip_count,
            .is_kernel = type.is_kernel};
  }

  std::uint32_t add_copy(const TaskTrack& track) {
    Copy& copy = profile_.copies.emplace_back();
    const auto copies = of_thread(records_.copies, track.thread);
    const auto info = std::ranges::lower_bound(copies, track.time, {}, &CopyInfo::time);
    if (info != copies.end() && info->time == track.time) {
      copy.direction = info->direction;
      copy.bytes = std::min(info->bytes, info->most_bytes_a_task);
      info->bytes -= *copy.bytes;
    }
    return profile_.copies.size() - 1;
  }

  bool is_compute(const RuntimeType& type, const Surroundings& around) {
    if (around.node == nullptr) return false;
    if (!type.is_kernel && !type.is_stars_common && (!type.is_ffts_plus || around.transfer != nullptr))
      return false;
    return strings_[names_.of_type(kNodeLevel, around.node->type)] != "step_info" &&
           !strings_[names_.of_optional_hash(around.node->item)].starts_with("Lccl");
  }

  void describe_compute(HostTask& task, const TaskTrack& track, const Surroundings& around) {
    const RuntimeType& type = type_of(track);
    const NodeContents& contents = *around.contents;
    if (contents.contexts != kNone && (type.is_ffts_plus || (type.is_kernel && !type.is_ai_cpu))) {
      const ContextInfo& contexts = records_.contexts[contents.contexts];
      task.contexts = {contexts.first, contexts.count, true};
    }
    OpInfo info;
    if (has_details_ && contents.node != kNone) {
      const NodeFacts& facts = records_.nodes[contents.node].facts;
      // The record of a whole graph of sub-tasks describes none of them.
      if (facts.core == kFftsPlusCore) return;
      info = descriptions_.of_node(facts);
      if (around.transfer != nullptr && type.communication_core != StringId::none)
        info.core = type.communication_core;
      if (around.transfer == nullptr && type.is_ai_cpu && strings_[info.core] == kCommunicationCore)
        info.core = type.core;
    } else {
      info.name = names_.of_hash(name_hash_of(contents, *around.node));
      if (has_details_ && around.transfer != nullptr) info.core = type.communication_core;
      if (has_details_ && around.transfer == nullptr) ++without_node_info_;
    }
    if (has_details_ && contents.tensors != kNone) {
      descriptions_.set_tensors(info, records_.tensors[contents.tensors].bytes, records_.tensor_bytes);
    }
    if (has_details_ && contents.attributes != kNone) {
      info.attributes = names_.of_hash(records_.attributes[contents.attributes].text_hash);
    }
    if (around.transfer != nullptr) info.name = names_.of_hash(around.transfer->item);
    store(task, track, info);
  }

  std::uint64_t name_hash_of(const NodeContents& contents, const ApiCall& node) const {
    if (contents.node != kNone) return records_.nodes[contents.node].facts.name_hash;
    if (contents.tensors != kNone) return records_.tensors[contents.tensors].name_hash;
    return contents.contexts != kNone ? records_.contexts[contents.contexts].name_hash : node.item;
  }

  void describe_bare_kernel(HostTask& task, const TaskTrack& track) {
    const RuntimeType& type = type_of(track);
    if (type.is_mixed && !host_.chip->has_unique_task_ids()) task.contexts = {0, 1};
    if (type.core == StringId::none) return;
    OpInfo info{.name = task.kernel_name};
    if (const CapturedOp* captured = graphs_.op_of(track)) {
      task.op_model = captured->model;
      info.name = names_.of_hash(captured->facts.name_hash);
      if (has_details_) {
        info = descriptions_.of_node(captured->facts);
        descriptions_.set_tensors(info, captured->tensor_bytes);
        // The vendor's tables have no shapes for a lone scalar here, and scripts test for that.
        for (StringId* shapes : {&info.inputs.shapes, &info.outputs.shapes}) {
          if (strings_[*shapes].empty()) *shapes = StringId::none;
        }
      }
    } else if (task.kernel_name == StringId::none) {
      return;
    } else if (has_details_) {
      info.type = task.kernel_name;
      info.core = type.core;
    }
    store(task, track, info);
  }

  void store(HostTask& task, const TaskTrack& track, OpInfo& info) {
    if (track.blocks != 0 && !type_of(track).is_simt) set_blocks(info, track.blocks);
    task.info = descriptions_.store(info);
  }

  Contexts context_range(const TransferContents& contents) const {
    if (contents.contexts == kNone || records_.contexts[contents.contexts].count != 2) return {};
    const std::uint32_t* ends = &records_.context_ids[records_.contexts[contents.contexts].first];
    return {ends[0], static_cast<std::uint16_t>(ends[1] - ends[0] + 1)};
  }

  void add_collective_call(const HostTask& task, const Surroundings& around) {
    const NodeContents& contents = *around.contents;
    result_.collective_calls.push_back(
        {host_.clock.time(around.node->time), names_.of_hash(around.node->item),
         contents.node == kNone ? StringId::none
                                : names_.of_hash(records_.nodes[contents.node].facts.type_hash),
         task.model, task.call,
         contents.collective == kNone ? nullptr : &records_.collectives[contents.collective]});
  }

  void name_models(const ThreadCalls& calls, std::uint32_t thread) {
    Enclosure models = calls.models();
    for (const ModelName& record : of_thread(records_.model_names, thread)) {
      const std::uint32_t position = models.innermost(record.time);
      if (position == kNone || record.name_hash == 0) continue;
      const auto id = static_cast<std::uint32_t>(models.call(position).item);
      if (named_models_.try_emplace(id, true).second)
        profile_.models.push_back({id, names_.of_hash(record.name_hash)});
    }
  }

  void add_dpu_tasks() {
    for (const DpuTrack& track : records_.dpu_tracks) {
      const bool is_ai_cpu = strings_[names_.of_type(kRuntimeLevel, track.type)] == "KERNEL_AICPU";
      const Nanos start = host_.clock.time(track.start);
      profile_.dpu_tasks.push_back({start, host_.clock.time(track.end) - start,
                                    names_.of_hash(dpu_kernels_[{track.device, track.task_id}]),
                                    strings_.intern(is_ai_cpu ? "AI_CPU" : "UNKNOWN"), track.device,
                                    track.thread, track.stream, track.task_id});
    }
    sort_nearly_sorted(std::span(profile_.dpu_tasks),
                       [](const DpuTask& task) { return std::pair(task.device, task.start); });
  }

  const Side& host_;
  HostRecords& records_;
  Names& names_;
  Profile& profile_;
  StringPool& strings_;
  Descriptions descriptions_;
  const CapturedGraphs graphs_;
  const bool has_details_;
  std::vector<RuntimeType> types_;
  std::map<std::pair<std::uint16_t, std::uint32_t>, std::uint64_t> dpu_kernels_;
  HashMap<std::uint32_t, bool> named_models_;
  std::uint64_t without_node_info_ = 0;
  HostTasks result_;
};

}  // namespace

bool Contexts::covers(std::uint32_t context, std::span<const std::uint32_t> listed) const {
  if (count == 0) return context == kNone;
  if (!is_listed) return context - first < count;
  const auto ids = listed.subspan(first, count);
  return std::ranges::find(ids, context) != ids.end();
}

HostTasks link_host_tasks(const Side& host, HostRecords& records, Names& names, Profile& profile) {
  return Linker(host, records, names, profile).link();
}

}  // namespace npuscope::profile::capture
