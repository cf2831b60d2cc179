#include "profile/read/trace/timeline.h"

#include "base/text.h"
#include "profile/read/finish.h"

namespace npuscope::profile::trace {

namespace {

constexpr std::pair<std::string_view, HostEventKind> kHostCategories[] = {
    {"cpu_op", HostEventKind::op},
    {"user_annotation", HostEventKind::op},
    {"Operator", HostEventKind::op},
    {"python_function", HostEventKind::python},
    {"enqueue", HostEventKind::enqueue},
    {"dequeue", HostEventKind::dequeue},
    {"GC", HostEventKind::garbage_collection}};

constexpr std::uint16_t kRuntimeLevel = 5000;
constexpr std::uint16_t kInterfaceLevel = 20000;
constexpr std::pair<std::string_view, std::uint16_t> kCallLevels[] = {
    {"runtime", kRuntimeLevel}, {"hccl", 5500},          {"communication", 5500}, {"node", 10000},
    {"model", 15000},           {"acl", kInterfaceLevel}};

// The runtime's names for kernels, which level 0 shows, and the cores that they run on.
constexpr std::pair<std::string_view, std::string_view> kKernelCores[] = {
    {"KERNEL_AICORE", "AI_CORE"},  {"KERNEL_AIVEC", "AI_VECTOR_CORE"}, {"KERNEL_AICPU", "AI_CPU"},
    {"KERNEL_MIX_AIC", "MIX_AIC"}, {"KERNEL_MIX_AIV", "MIX_AIV"},      {"DSA_SQE", "DSA_SQE"}};

template <class Mapped, std::size_t Size>
std::optional<Mapped> look_up(const std::pair<std::string_view, Mapped> (&table)[Size],
                              std::string_view key) {
  for (const auto& [name, mapped] : table) {
    if (name == key) return mapped;
  }
  return std::nullopt;
}

std::optional<std::int64_t> number(std::string_view text) { return parse_number<std::int64_t>(text); }

// Older traces name their threads.
std::uint32_t thread_of(const TraceEvent& event) {
  const auto id = number(event.thread);
  return static_cast<std::uint32_t>(id ? static_cast<std::size_t>(*id) : Hash()(event.thread));
}

// msprof keeps the device in the low bits of a process id.
std::uint32_t npu_of(const TraceEvent& event) {
  constexpr std::int64_t kDeviceBits = 0x1F;
  return number(event.process).value_or(0) & kDeviceBits;
}

// "8,2;;4" for [[8, 2], [], [4]], and "float;int" for ["float", "int"].
StringId intern_tensors(StringPool& strings, std::string_view list) {
  if (!list.starts_with('[')) return StringId::none;
  std::string text;
  int depth = 0;
  char previous = 0;
  for (const char letter : list) {
    depth += (letter == '[') - (letter == ']');
    if (letter == ',' && (depth == 1 || previous == ']')) {
      text += ';';
    } else if (!contains("[]\" \n\r\t", {&letter, 1})) {
      text += letter;
    }
    previous = letter;
  }
  return strings.intern(text);
}

std::optional<std::string_view> gpu_core_of(const TraceEvent& event) {
  const std::string_view category = event.category;
  if (category == "kernel" || category == "Kernel") {
    return event.name.starts_with("nccl") || contains(event.name, " nccl") ? kCommunicationCore : "GPU";
  }
  const bool is_copy =
      category == "gpu_memcpy" || category == "gpu_memset" || category == "Memcpy" || category == "Memset";
  return is_copy ? std::optional("GPU_COPY") : std::nullopt;
}

std::optional<std::string_view> npu_core_of(const TraceEvent& event) {
  const std::string_view type = event[Arg::task_type];
  if (type.empty()) {
    const bool is_collective = event.name.starts_with("hcom_") || !event[Arg::algorithm].empty();
    return is_collective ? std::optional(kCommunicationCore) : std::nullopt;
  }
  for (const auto& [runtime_name, core] : kKernelCores) {
    if (type == runtime_name || type == core) return core;
  }
  return std::nullopt;
}

Timeline::Kernel kernel_of(const TraceEvent& event, std::string_view core, bool is_gpu, StringPool& strings) {
  return {.op = {.start = *event.time,
                 .duration = *event.duration,
                 .device = is_gpu ? to_optional_id(number(event[Arg::device])).value_or(0) : npu_of(event),
                 .model = to_id(number(event[Arg::model])),
                 .stream = to_id(number(is_gpu ? event[Arg::stream] : event.thread)),
                 .task_id = to_id(number(event[Arg::task_id]))},
          .info = {.name = strings.intern(event.name), .core = strings.intern(core)},
          .correlation = number(event[Arg::correlation]),
          .group = intern_field(strings, event[Arg::group])};
}

void add_span(const TraceEvent& event, bool wants_kernels, Timeline& timeline, Profile& profile) {
  StringPool& strings = profile.strings;
  const std::string_view category = event.category;
  if (const auto kind = look_up(kHostCategories, category)) {
    timeline.events.push_back(
        {{*event.time, *event.duration, strings.intern(event.name), thread_of(event), *kind},
         {intern_tensors(strings, event[Arg::input_dims]),
          intern_tensors(strings, event[Arg::input_types])}});
  } else if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime") {
    profile.calls.push_back({*event.time, *event.duration, strings.intern(event.name), StringId::none,
                             thread_of(event), category == "cuda_driver" ? kRuntimeLevel : kInterfaceLevel});
    if (const auto id = number(event[Arg::correlation]))
      timeline.gpu_launches[*id] = {thread_of(event), *event.time};
  } else if (const auto level = look_up(kCallLevels, event[Arg::level])) {
    // The name follows the layer's, as in "AscendCL@aclrtFree".
    const StringId item = event[Arg::item] == "0" ? StringId::none : intern_field(strings, event[Arg::item]);
    profile.calls.push_back({*event.time, *event.duration,
                             strings.intern(event.name.substr(event.name.find('@') + 1)), item,
                             thread_of(event), *level});
  } else if (wants_kernels) {
    const auto gpu_core = gpu_core_of(event);
    const auto core = gpu_core ? gpu_core : npu_core_of(event);
    if (core) timeline.kernels.push_back(kernel_of(event, *core, gpu_core.has_value(), strings));
    profile.is_gpu |= gpu_core.has_value();
  }
}

}  // namespace

bool Timeline::add(const TraceEvent& event, bool wants_kernels, Profile& profile) {
  if (event.phase == "X") {
    if (!is_possible_span(event.time, event.duration)) return false;
    add_span(event, wants_kernels, *this, profile);
    return true;
  }
  if (!is_possible_span(event.time, 0)) return true;
  const HostPlace place{thread_of(event), *event.time};
  if (event.category == "async_npu" || event.category == "HostToDevice") {
    Flow& flow = (event.category == "async_npu" ? framework_flows : call_flows)[std::string(event.id)];
    if (event.phase == "s") flow.origin = place;
    if (event.phase == "f") flow.arrival = event.time;
  } else if (const auto mhz = to_optional_id(parse_scaled(event[Arg::mhz], 0))) {
    profile.frequencies.push_back({*event.time, npu_of(event), *mhz});
  } else if (event.name == "[memory]" && event[Arg::device_type] != "0") {
    const auto bytes = [&](Arg arg) {
      const std::int64_t size = number(event[arg]).value_or(0);
      return std::abs(static_cast<double>(size)) <= kMostBytes ? size : 0;
    };
    memory.push_back({place, number(event[Arg::address]).value_or(0), bytes(Arg::bytes),
                      bytes(Arg::total_allocated), bytes(Arg::total_reserved)});
  }
  return true;
}

}  // namespace npuscope::profile::trace
