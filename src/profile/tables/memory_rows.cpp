#include "profile/tables/memory_rows.h"

#include <algorithm>
#include <numeric>

#include "base/byte_units.h"
#include "profile/tables/framework_tables.h"

namespace npuscope::profile {

namespace {

bool is_of_process(const Profile& profile, const MemorySample& sample) {
  return profile.strings[sample.component] == "APP";
}

std::optional<double> in_mebibytes(std::optional<std::int64_t> bytes) {
  return bytes ? std::optional(static_cast<double>(*bytes) / kMebibyte) : std::nullopt;
}

template <class Time>
std::optional<Time> as(std::optional<Nanos> time) {
  return time ? std::optional(Time{*time}) : std::nullopt;
}

// An exported profile keeps no details but its device.
template <class Details>
auto details_by_row(const Profile& profile, std::vector<Details> Framework::* list) {
  Details unknown;
  unknown.device = profile.devices.empty() ? 0 : profile.devices.front().id;
  return [details = profile.framework ? (*profile.framework.*list).data() : nullptr,
          unknown](std::size_t row) -> const Details& { return details == nullptr ? unknown : details[row]; };
}

template <class DetailsOf>
void add_owner_columns(Table& table, const DetailsOf& details) {
  table
      .add(blank_if_missing("Stream Ptr", "The stream's address"),
           [details](std::size_t row) { return details(row).stream; })
      .add({"Device Type", "The device's name"},
           [details](std::size_t row) { return "NPU:" + std::to_string(details(row).device); });
}

template <class TotalsOf>
void add_total_columns(Table& table, const std::string& moment, TotalsOf totals) {
  const auto add = [&](const std::string& name, const std::string& meaning, auto field) {
    table.add(blank_if_missing(moment + " Total " + name + "(MB)", meaning + " just after that", "MiB"),
              [totals, field](std::size_t row) {
                const std::optional<PoolTotals> pool = totals(row);
                return pool ? in_mebibytes(*pool.*field) : std::nullopt;
              });
  };
  add("Allocated", "All blocks", &PoolTotals::allocated);
  add("Reserved", "The pool", &PoolTotals::reserved);
  add("Active", "The blocks that a stream uses", &PoolTotals::active);
}

}  // namespace

std::vector<std::uint32_t> listed_samples(const Profile& profile) {
  std::vector<std::uint32_t> order(profile.memory_samples.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(
      order, [&](std::uint32_t index) { return is_of_process(profile, profile.memory_samples[index]); });
  return order;
}

std::optional<std::int64_t> allocated_in(const Profile& profile, const MemorySample& sample) {
  return is_of_process(profile, sample) ? std::nullopt : std::optional(sample.allocated);
}

Table memory_record(const SharedProfile& shared) {
  const Profile& profile = *shared;
  const auto order = std::make_shared<const std::vector<std::uint32_t>>(listed_samples(profile));
  const auto sample = [&profile, order](std::size_t row) -> const MemorySample& {
    return profile.memory_samples[(*order)[row]];
  };
  const auto details = [order, of = details_by_row(profile, &Framework::samples)](std::size_t row) {
    return of((*order)[row]);
  };
  Table table("memory_record", "The device's memory after each change", order->size());
  table
      .add({"Component", "PTA (the framework), GE (the graph engine), both, WORKSPACE, or APP (the process)"},
           [&profile, sample](std::size_t row) { return profile.strings[sample(row).component]; })
      .add({"Timestamp(us)", "When, on the host"},
           [sample](std::size_t row) { return Timestamp{sample(row).time}; })
      .add(blank_if_missing("Total Allocated(MB)", "All blocks", "MiB"),
           [&profile, sample](std::size_t row) { return in_mebibytes(allocated_in(profile, sample(row))); })
      .add({"Total Reserved(MB)", "The pool", "MiB"},
           [sample](std::size_t row) { return in_mebibytes(sample(row).reserved); })
      .add(blank_if_missing("Total Active(MB)", "The blocks that a stream uses", "MiB"),
           [details](std::size_t row) { return in_mebibytes(details(row).active); });
  add_owner_columns(table, details);
  return table.keep(shared);
}

Table operator_memory(const SharedProfile& shared) {
  const Profile& profile = *shared;
  const Allocation* const blocks = profile.allocations.data();
  const auto details = details_by_row(profile, &Framework::allocations);
  Table table("operator_memory", "Each block of device memory that was handed out",
              profile.allocations.size());
  table
      .add({"Name", "The operator that it was for"},
           [&profile, blocks](std::size_t row) { return profile.strings[blocks[row].name]; })
      .add({"Size(KB)", "Its size", "KiB"},
           [blocks](std::size_t row) { return static_cast<double>(blocks[row].bytes) / kKibibyte; })
      .add(blank_if_missing("Allocation Time(us)", "When it was allocated, on the host"),
           [blocks](std::size_t row) { return as<Timestamp>(blocks[row].allocated_at); })
      .add(blank_if_missing("Release Time(us)", "When it was released"),
           [blocks](std::size_t row) { return as<Timestamp>(blocks[row].released_at); })
      .add(blank_if_missing("Active Release Time(us)", "When no stream used it any more"),
           [details](std::size_t row) { return as<Timestamp>(details(row).inactive_at); })
      .add(blank_if_missing("Duration(us)", "Until its release"),
           [blocks](std::size_t row) {
             return as<Duration>(time_between(blocks[row].allocated_at, blocks[row].released_at));
           })
      .add(blank_if_missing("Active Duration(us)", "Until no stream used it"),
           [blocks, details](std::size_t row) {
             return as<Duration>(time_between(blocks[row].allocated_at, details(row).inactive_at));
           });
  add_total_columns(table, "Allocation", [blocks, details](std::size_t row) {
    const Allocation& block = blocks[row];
    return block.allocated_at
               ? std::optional(PoolTotals{block.total_allocated, block.total_reserved, details(row).active})
               : std::nullopt;
  });
  add_total_columns(table, "Release", [details](std::size_t row) { return details(row).after_release; });
  add_owner_columns(table, details);
  return table.keep(shared);
}

}  // namespace npuscope::profile
