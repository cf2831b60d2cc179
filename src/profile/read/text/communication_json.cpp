#include "profile/read/text/communication_json.h"

#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "profile/read/communication_keys.h"
#include "profile/read/finish.h"

namespace npuscope::profile::text {

namespace {

namespace json = simdjson::ondemand;

struct Entry {
  std::string_view name;
  std::uint64_t group_hash = 0;
  std::optional<std::uint32_t> step;
  bool is_point_to_point = false;
};

template <class Visit>
void for_members(json::value value, Visit visit) {
  for (json::field field : value.get_object()) {
    const std::string_view key = field.unescaped_key();
    visit(key, field.value());
  }
}

// Python writes NaN and Infinity bare.
double amount_of(json::value value) {
  double number = 0;
  return value.get_double().get(number) == simdjson::SUCCESS ? possible_amount(number) : 0;
}

std::string_view text_of(json::value value) {
  std::string_view text;
  return value.get_string().get(text) == simdjson::SUCCESS ? text : "";
}

Nanos start_of(json::value value) {
  const std::string_view token = value.raw_json_token();
  const auto start = parse_microseconds(token.starts_with('"') ? text_of(value) : trim(token));
  return is_possible_span(start, 0) ? *start : 0;
}

// simdjson refuses a text that ends inside a string, but reads up to the end of one that ends in a brace.
std::string_view up_to_last_brace(std::string_view text) { return text.substr(0, text.rfind('}') + 1); }

// Calls `visit(entry, value)` for each operator up to a break in the file, at which `visit` is left by an
// exception. The totals are left out: they are derived again.
void for_entries(const std::filesystem::path& path, Losses& losses, std::string_view affects,
                 const std::function<void(const Entry&, json::value)>& visit) {
  const MappedFile file(path);
  const simdjson::padded_string text(up_to_last_brace(file.bytes()));
  std::size_t whole_entries = 0;
  const auto visit_entry = [&](std::string_view key, json::value value, std::optional<std::uint32_t> step) {
    const std::size_t at = std::min(key.rfind('@'), key.size());
    const std::string_view name = key.substr(0, at);
    if (name.starts_with("Total")) return;
    visit({name, parse_group(key.substr(std::min(at + 1, key.size()))), step, is_point_to_point(name)},
          value);
    ++whole_entries;
  };
  try {
    json::parser parser;
    json::document document = parser.iterate(text);
    for_members(document.get_value(), [&](std::string_view key, json::value value) {
      if (!key.starts_with("step") || contains(key, "@")) return visit_entry(key, value, std::nullopt);
      for_members(value, [&](std::string_view, json::value ops) {
        for_members(ops,
                    [&](std::string_view name, json::value op) { visit_entry(name, op, parse_step(key)); });
      });
    });
  } catch (const simdjson::simdjson_error& error) {
    if (whole_entries == 0)
      throw input_error(path, std::string("is cut or is not valid JSON: ") + error.what());
    losses.add({.kind = std::string(kCutCommunication),
                .unit = "file",
                .file = path,
                .detail = "it breaks off or is damaged after " + counted(whole_entries, "whole operator"),
                .affects = std::string(affects)});
  }
}

void read_times(json::value times, CommunicationOp& op) {
  for_members(times, [&](std::string_view key, json::value value) {
    if (key == "Start Timestamp(us)") op.start = start_of(value);
    if (key == "Elapse Time(ms)") op.elapsed_ms = amount_of(value);
    if (key == "Transit Time(ms)") op.transit_ms = amount_of(value);
    if (key == "Wait Time(ms)") op.wait_ms = amount_of(value);
    if (key == "Synchronization Time(ms)") op.synchronization_ms = amount_of(value);
  });
}

Packets read_packets(std::string_view size, json::value figures) {
  Packets packets{possible_amount(parse_number<double>(size).value_or(0))};
  bool is_first = true;
  for (json::value figure : figures.get_array()) {
    packets.ms = amount_of(figure);
    if (std::exchange(is_first, false)) packets.count = static_cast<std::uint64_t>(std::max(packets.ms, 0.0));
  }
  return packets;
}

Transfer read_transfer(std::string_view transport, json::value figures) {
  Transfer transfer{std::string(transport)};
  for_members(figures, [&](std::string_view key, json::value value) {
    if (key == "Transit Size(MB)") transfer.traffic.megabytes = amount_of(value);
    if (key == "Transit Time(ms)") transfer.traffic.ms = amount_of(value);
    if (key == "Large Packet Ratio") transfer.large_packet_ratio = amount_of(value);
    if (key != "Size Distribution") return;
    for_members(value, [&](std::string_view size, json::value packets) {
      transfer.packets.push_back(read_packets(size, packets));
    });
  });
  return transfer;
}

}  // namespace

void read_communication(const std::filesystem::path& path, Profile& profile) {
  std::vector<CommunicationOp> ops;
  std::vector<std::string> transports;
  for_entries(path, profile.losses, "communication", [&](const Entry& entry, json::value parts) {
    CommunicationOp op{std::string(entry.name), entry.group_hash, entry.step, entry.is_point_to_point};
    for_members(parts, [&](std::string_view part, json::value value) {
      if (part == "Communication Time Info") read_times(value, op);
      if (part != "Communication Bandwidth Info") return;
      for_members(value, [&](std::string_view transport, json::value figures) {
        if (ops.empty()) transports.emplace_back(transport);
        Transfer transfer = read_transfer(transport, figures);
        if (transfer.traffic.megabytes > 0 || transfer.traffic.ms > 0 || !transfer.packets.empty()) {
          op.transfers.push_back(std::move(transfer));
        }
      });
    });
    ops.push_back(std::move(op));
  });
  ops.shrink_to_fit();
  profile.communication.ops = std::move(ops);
  if (!transports.empty()) profile.communication.transports = std::move(transports);
}

void read_matrix(const std::filesystem::path& path, Profile& profile) {
  std::vector<Link> links;
  std::size_t unnamed = 0;
  std::size_t of_whole_entries = 0;
  for_entries(path, profile.losses, "links", [&](const Entry& entry, json::value pairs) {
    for_members(pairs, [&](std::string_view pair, json::value figures) {
      const std::size_t dash = pair.find('-');
      const auto source = parse_number<std::uint32_t>(pair.substr(0, dash));
      const auto target = parse_number<std::uint32_t>(pair.substr(dash + 1));
      if (dash == std::string_view::npos || !source || !target) return void(++unnamed);
      Link link{std::string(entry.name), "",      "",     entry.group_hash, entry.step,
                entry.is_point_to_point, *source, *target};
      for_members(figures, [&](std::string_view key, json::value value) {
        if (key == "Transport Type") link.transport = text_of(value);
        if (key == "Op Name") link.op_name = text_of(value);
        if (key == "Transit Size(MB)") link.traffic.megabytes = amount_of(value);
        if (key == "Transit Time(ms)") link.traffic.ms = amount_of(value);
      });
      links.push_back(std::move(link));
    });
    of_whole_entries = links.size();
  });
  links.resize(of_whole_entries);
  links.shrink_to_fit();
  profile.communication.links = std::move(links);
  profile.losses.add({"malformed_row", unnamed, "link", path, {}, "not named as a pair of ranks", "links"});
}

}  // namespace npuscope::profile::text
