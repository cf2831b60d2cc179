#include "profile/tables/communication_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "io/deflate.h"
#include "io/json_members.h"
#include "profile/analysis/transfers.h"

namespace npuscope::profile {

namespace {

constexpr std::string_view kMsprofTotal = "Total HCCL Operators";
constexpr std::size_t kEntriesInAPiece = 512;

void put_times(TextBuffer& out, const CommunicationOp& op, bool is_total) {
  Members times(out);
  if (!is_total)
    out.advance_to(write_microseconds(times.key("Start Timestamp(us)").reserve(kLongestNumber), op.start));
  times.number("Elapse Time(ms)", op.elapsed_ms);
  times.number("Transit Time(ms)", op.transit_ms);
  times.number("Wait Time(ms)", op.wait_ms);
  times.number("Synchronization Time(ms)", op.synchronization_ms);
  times.number("Idle Time(ms)", op.idle_ms());
  times.number("Wait Time Ratio", waiting_ratio(op.wait_ms, op), kRatioDecimals);
  times.number("Synchronization Time Ratio", waiting_ratio(op.synchronization_ms, op), kRatioDecimals);
}

void put_transfer(TextBuffer& out, const Transfer& transfer, bool is_total) {
  Members figures(out);
  figures.number("Transit Size(MB)", transfer.traffic.megabytes);
  figures.number("Transit Time(ms)", transfer.traffic.ms);
  figures.number("Bandwidth(GB/s)", transfer.traffic.gigabytes_per_second(), kRatioDecimals);
  if (!is_total) figures.number("Large Packet Ratio", transfer.large_packet_ratio, kRatioDecimals);
  Members sizes(figures.key("Size Distribution"));
  for (const Packets& packets : transfer.packets) {
    // The key is a number as Python prints it.
    std::string size = fmt::to_string(packets.megabytes_each);
    if (size.find_first_of(".e") == std::string::npos) size += ".0";
    sizes.key(size).put('[');
    out.advance_to(write_integer(out.reserve(kLongestNumber), static_cast<std::int64_t>(packets.count)));
    out.put(", ");
    out.advance_to(write_real(out.reserve(kLongestNumber), packets.ms, std::nullopt));
    out.put(']');
  }
}

// An object with a member for each operator, and one more for the total.
template <class PutValue>
void write_entries(OutputSet& outputs, const std::filesystem::path& path,
                   const std::vector<CommunicationOp>& ops, PutValue put_value) {
  PieceFile file(outputs, path);
  file.write(ops.size() / kEntriesInAPiece + 1, [&](std::size_t piece, TextBuffer& out) {
    const std::size_t begin = piece * kEntriesInAPiece;
    for (std::size_t entry = begin; entry < std::min(begin + kEntriesInAPiece, ops.size() + 1); ++entry) {
      out.put(entry == 0 ? "{" : ", ");
      put_json_string(out, entry == ops.size()
                               ? std::string(kMsprofTotal)
                               : fmt::format("{}@{}", ops[entry].name, ops[entry].group_hash));
      out.put(": ");
      put_value(out, entry);
    }
  });
  file.write("}");
  file.close();
}

}  // namespace

double waiting_ratio(double waited_ms, const CommunicationOp& op) {
  return waited_ms + op.transit_ms > 0 ? waited_ms / (waited_ms + op.transit_ms) : 0;
}

void put_communication_op(TextBuffer& out, const CommunicationOp& op,
                          const std::vector<std::string>& transports, bool is_total) {
  static const Transfer unused;
  Members parts(out);
  put_times(parts.key("Communication Time Info"), op, is_total);
  Members bandwidths(parts.key("Communication Bandwidth Info"));
  for (const std::string& transport : transports) {
    const auto transfer = std::ranges::find(op.transfers, transport, &Transfer::transport);
    put_transfer(bandwidths.foreign_key(transport), transfer == op.transfers.end() ? unused : *transfer,
                 is_total);
  }
  for (const Transfer& transfer : op.transfers) {
    if (std::ranges::count(transports, transfer.transport) == 0)
      put_transfer(bandwidths.foreign_key(transfer.transport), transfer, is_total);
  }
}

void put_links(TextBuffer& out, std::span<const Link> links) {
  Members pairs(out);
  for (const Link& link : links) {
    Members figures(pairs.key(fmt::format("{}-{}", link.source, link.target)));
    put_json_string(figures.key("Transport Type"), link.transport);
    figures.number("Transit Size(MB)", link.traffic.megabytes);
    figures.number("Transit Time(ms)", link.traffic.ms);
    figures.number("Bandwidth(GB/s)", link.traffic.gigabytes_per_second(), kRatioDecimals);
    if (!link.op_name.empty()) put_json_string(figures.key("Op Name"), link.op_name);
  }
}

void write_msprof_communication(OutputSet& outputs, const std::filesystem::path& path,
                                const Communication& communication) {
  const std::vector<CommunicationOp>& ops = communication.ops;
  CommunicationOp total;
  for (const CommunicationOp& op : ops) add_to_total(total, op);
  for (Transfer& transfer : total.transfers) set_large_packet_ratio(transfer);
  write_entries(outputs, path, ops, [&](TextBuffer& out, std::size_t entry) {
    put_communication_op(out, entry < ops.size() ? ops[entry] : total, communication.transports, false);
  });
}

void write_msprof_matrix(OutputSet& outputs, const std::filesystem::path& path,
                         const Communication& communication) {
  // An operator's links are consecutive, and in the order of the operators.
  std::vector<std::span<const Link>> entries;
  auto next = communication.links.begin();
  for (const CommunicationOp& op : communication.ops) {
    const auto end = std::find_if(next, communication.links.end(), [&](const Link& link) {
      return link.entry != op.name || link.group_hash != op.group_hash;
    });
    entries.emplace_back(std::exchange(next, end), end);
  }
  std::map<std::pair<std::uint32_t, std::uint32_t>, Link> sums;
  for (const Link& link : communication.links) {
    const auto [sum, is_new] = sums.try_emplace({link.source, link.target}, link);
    if (!is_new) sum->second.traffic += link.traffic;
  }
  std::vector<Link> total;
  total.reserve(sums.size());
  for (auto& [ranks, sum] : sums) total.push_back(std::move(sum));
  entries.emplace_back(total);
  write_entries(outputs, path, communication.ops,
                [&](TextBuffer& out, std::size_t entry) { put_links(out, entries[entry]); });
}

}  // namespace npuscope::profile
