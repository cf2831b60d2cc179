#include "profile/read/framework/memory.h"

#include <cmath>
#include <map>

#include "base/byte_units.h"
#include "base/hash_map.h"
#include "profile/read/finish.h"

namespace npuscope::profile::framework {

namespace {

using std::int64_t;
using std::uint32_t;

enum class Action : std::uint8_t { allocate, release, deactivate };

struct Change {
  HostPlace place;
  int64_t address = 0;
  int64_t bytes = 0;
  PoolTotals totals;
  std::optional<int64_t> stream;
  uint32_t device = 0;
  Action action = Action::allocate;
  bool is_workspace = false;
  // Other allocators report their pools, not blocks.
  bool is_block = true;
};

// The forms that a record has had differ in size. An offset of 0 stands for a field that one lacks.
struct Layout {
  std::size_t size, device, component, action, allocator;
};
constexpr Layout kLayouts[] = {
    {77, 56, 58, 59, 60}, {76, 56, 0, 58, 59}, {75, 56, 0, 58, 0}, {58, 40, 0, 0, 0}};

Verdict add_change(std::string_view bytes, const capture::Clock& clock, std::vector<Change>& changes) {
  constexpr std::uint8_t kNpu = 20;
  constexpr std::size_t kIdsSize = 16;
  const auto* const layout = std::ranges::find(kLayouts, bytes.size(), &Layout::size);
  if (layout == std::end(kLayouts)) return Verdict::no_record;
  const auto byte = [&](std::size_t offset) {
    return static_cast<std::uint8_t>(offset == 0 ? 0 : bytes[offset]);
  };
  const auto record = fixed_part<56>(bytes);
  const auto time = clock.checked_time(record.get<std::uint64_t, 8>());
  Change change{
      .place = {fixed_part<4>(bytes.substr(bytes.size() - kIdsSize)).get<uint32_t, 0>(), time.value_or(0)},
      .address = record.get<int64_t, 0>(),
      .bytes = record.get<int64_t, 16>(),
      .totals = {record.get<int64_t, 24>(), record.get<int64_t, 32>()},
      .device = byte(layout->device + 1),
      .action = static_cast<Action>(byte(layout->action)),
      .is_workspace = byte(layout->component) == 1,
      .is_block = byte(layout->allocator) == 0};
  if (layout->action != 0) {
    change.totals.active = record.get<int64_t, 40>();
    change.stream = record.get<int64_t, 48>();
  } else if (change.bytes < 0) {
    change.action = Action::release;
  }
  const auto is_possible = [](int64_t size) { return std::abs(static_cast<double>(size)) <= kMostBytes; };
  const std::array sizes{change.bytes, change.totals.allocated, change.totals.reserved,
                         change.totals.active.value_or(0)};
  if (!time || !std::ranges::all_of(sizes, is_possible)) return Verdict::impossible;
  if (byte(layout->device) == kNpu) changes.push_back(change);
  return Verdict::taken;
}

// Finds the operator that a block is for.
class Owners {
 public:
  Owners(const Profile& profile, const TaskQueue& queue)
      : events_(profile.host_events),
        queue_(queue),
        callers_(operators(
            profile,
            [](std::string_view name) { return name != "empty_tensor" && name != "malloc_workspace"; })),
        queuers_(operators(profile, [](std::string_view name) {
          return name.starts_with("aten") || name.starts_with("npu");
        })) {}

  StringId name_at(HostPlace place) const {
    const auto origin = queue_.origin(place);
    const auto event = origin ? queuers_.innermost(*origin) : callers_.innermost(place);
    return event ? events_[*event].name : StringId::none;
  }

 private:
  static Nesting operators(const Profile& profile, bool (*counts)(std::string_view)) {
    return {profile.host_events, [&](const HostEvent& event) {
              return event.kind == HostEventKind::op && counts(profile.strings[event.name]);
            }};
  }

  const std::vector<HostEvent>& events_;
  const TaskQueue& queue_;
  Nesting callers_;
  Nesting queuers_;
};

void add_blocks(const std::vector<Change>& changes, const Owners& owners, std::vector<Allocation>& blocks,
                std::vector<AllocationDetails>& details) {
  HashMap<int64_t, std::size_t> latest;
  for (const Change& change : changes) {
    if (!change.is_block) continue;
    const PoolTotals& totals = change.totals;
    if (change.action == Action::allocate) {
      latest[change.address] = blocks.size();
      blocks.push_back({change.place.time,
                        {},
                        change.bytes,
                        totals.allocated,
                        totals.reserved,
                        owners.name_at(change.place)});
      details.push_back({{totals.active, change.stream, change.device}});
    } else if (const auto found = latest.find(change.address); found != latest.end()) {
      const bool is_release = change.action == Action::release;
      AllocationDetails& more = details[found->second];
      std::optional<Nanos>& time = is_release ? blocks[found->second].released_at : more.inactive_at;
      if (time) continue;
      time = change.place.time;
      if (is_release || !more.after_release) more.after_release = totals;
    }
  }
}

// Calls `visit(row, cells)` for one of the capture's tables, if it has that. Name `columns` in their order.
template <class Visit>
void for_side_rows(const Profile& profile, std::string_view name,
                   const std::vector<std::string_view>& columns, Visit visit) {
  const auto table = std::ranges::find(profile.side_tables, name, &Table::name);
  if (table != profile.side_tables.end())
    table->head(table->row_count(), columns).for_rows(0, table->row_count(), visit);
}

uint32_t device_in(const Cell& cell) {
  const auto* const id = std::get_if<int64_t>(&cell);
  return id == nullptr ? 0 : static_cast<uint32_t>(*id);
}

void add_engine_blocks(const Profile& profile, std::vector<AllocationDetails>& details) {
  for_side_rows(
      profile, "operator_memory", {"Device_id", "Release Total Allocated(KB)", "Release Total Reserved(KB)"},
      [&](std::size_t, Table::RowCells cells) {
        const auto bytes = [&](std::size_t column) {
          return std::llround(std::get<double>(cells[column]) * kKibibyte);
        };
        AllocationDetails& more = details.emplace_back(AllocationDetails{{.device = device_in(cells[0])}});
        if (std::holds_alternative<double>(cells[1])) more.after_release = {bytes(1), bytes(2)};
      });
}

struct Sample : MemorySample {
  SampleDetails details;
};

// The capture's samples, each with the device that its tables give for that moment.
std::vector<Sample> capture_samples(const Profile& profile) {
  HashMap<Nanos, uint32_t> devices;
  const auto note = [&](std::size_t, Table::RowCells cells) {
    devices[std::get<Timestamp>(cells[1]).ns] = device_in(cells[0]);
  };
  for_side_rows(profile, "npu_mem", {"Device_id", "timestamp(us)"}, note);
  for_side_rows(profile, "memory_record", {"Device_id", "Timestamp(us)"}, note);
  std::vector<Sample> samples;
  samples.reserve(profile.memory_samples.size());
  for (const MemorySample& sample : profile.memory_samples)
    samples.push_back({sample, {.device = devices[sample.time]}});
  return samples;
}

// Each sample of the allocator or of the graph engine is followed by the sum of the latest of both.
void add_samples(const std::vector<Change>& changes, Profile& profile, Framework& framework) {
  const StringId allocator = profile.strings.intern("PTA");
  const StringId engine = profile.strings.intern("GE");
  const StringId both = profile.strings.intern("PTA+GE");
  const StringId workspace = profile.strings.intern("WORKSPACE");
  std::vector<Sample> samples;
  samples.reserve(changes.size());
  for (const Change& change : changes) {
    samples.push_back({{change.place.time, change.totals.allocated, change.totals.reserved,
                        change.is_workspace ? workspace : allocator},
                       {change.totals.active, change.stream, change.device}});
  }
  std::ranges::move(capture_samples(profile), std::back_inserter(samples));
  if (!std::ranges::is_sorted(samples, {}, &Sample::time))
    std::ranges::stable_sort(samples, {}, &Sample::time);

  profile.memory_samples.clear();
  profile.memory_samples.reserve(2 * samples.size());
  framework.samples.reserve(2 * samples.size());
  std::map<uint32_t, std::pair<Sample, Sample>> latest;
  for (const Sample& sample : samples) {
    profile.memory_samples.push_back(static_cast<const MemorySample&>(sample));
    framework.samples.push_back(sample.details);
    if (sample.component != allocator && sample.component != engine) continue;
    auto& [own, engines] = latest[sample.details.device];
    (sample.component == allocator ? own : engines) = sample;
    profile.memory_samples.push_back(
        {sample.time, own.allocated + engines.allocated, own.reserved + engines.reserved, both});
    framework.samples.push_back({own.details.active.value_or(0), own.details.stream, sample.details.device});
  }
}

// torch_npu's copy of the table counts in MB.
Table in_mebibytes(const Table& original) {
  Table table(original.name(), original.meaning(), original.row_count());
  table.keep(std::make_shared<Table>(original));
  for (const Column& column : original.columns()) {
    if (column.name != "Total Reserved(KB)") {
      table.add_column(column, column.type, column.fill);
      continue;
    }
    table.add_column({"Total Reserved(MB)", column.meaning, "MiB"}, CellType::real,
                     [fill = column.fill](std::size_t row, std::span<Cell> cells, TextStore& store) {
                       fill(row, cells, store);
                       for (Cell& cell : cells) {
                         if (auto* const size = std::get_if<double>(&cell)) *size /= kKibibyte;
                       }
                     });
  }
  return table;
}

}  // namespace

void read_memory(const std::optional<RecordFiles>& files, const TaskQueue& queue, Profile& profile,
                 Framework& framework) {
  std::vector<Change> changes;
  if (files) {
    files->read("torch.memory_usage", {}, "memory_record and operator_memory",
                [&](std::string_view bytes) { return add_change(bytes, files->clock, changes); });
  }
  const auto time_of = [](const Change& change) { return change.place.time; };
  if (!std::ranges::is_sorted(changes, {}, time_of)) std::ranges::stable_sort(changes, {}, time_of);
  // A record has the index among the visible devices, which need not be the device's id.
  for (Change& change : changes)
    change.device = profile.devices.size() == 1 ? profile.devices[0].id : change.device;

  const std::vector<Allocation> engines = std::exchange(profile.allocations, {});
  if (!changes.empty())
    add_blocks(changes, Owners(profile, queue), profile.allocations, framework.allocations);
  std::ranges::copy(engines, std::back_inserter(profile.allocations));
  add_engine_blocks(profile, framework.allocations);
  framework.allocations.resize(profile.allocations.size());
  add_samples(changes, profile, framework);

  std::erase_if(profile.side_tables, [](const Table& table) {
    return table.name() == "operator_memory" || table.name() == "memory_record";
  });
  for (Table& table : profile.side_tables) {
    if (table.name() == "npu_module_mem") table = in_mebibytes(table);
  }
}

}  // namespace npuscope::profile::framework
