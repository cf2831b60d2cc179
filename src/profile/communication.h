#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

// What a rank's communication cost: the content of communication.json and communication_matrix.json.
// It owns its text, so it can outlive its profile. The vendor derives these times to fractions of a
// nanosecond, so they stay in its units: milliseconds, and megabytes of 10^6 bytes.
namespace npuscope::profile {

// This transport repeats the sum of the copies over HCCS, PCIE and SIO.
inline constexpr std::string_view kAllCopies = "SDMA";
inline constexpr std::array<std::string_view, 5> kTransports{"RDMA", "HCCS", "PCIE", kAllCopies, "SIO"};

struct Traffic {
  double megabytes = 0;
  double ms = 0;

  double gigabytes_per_second() const { return ms > 0 ? megabytes / ms : 0; }
  Traffic& operator+=(const Traffic& other) {
    megabytes += other.megabytes;
    ms += other.ms;
    return *this;
  }
};

// The packets of one size.
struct Packets {
  double megabytes_each = 0;
  std::uint64_t count = 0;
  double ms = 0;
};

// What one operator moved over one kind of link.
struct Transfer {
  // As a rule, one of `kTransports`.
  std::string transport;
  Traffic traffic;
  double large_packet_ratio = 0;
  std::vector<Packets> packets;

  // To those of the same size.
  void add(const Packets& more);
};

struct CommunicationOp {
  // As in `OpInfo::name`, such as "hcom_allReduce__612_4_1".
  std::string name;
  std::uint64_t group_hash = 0;
  std::optional<std::uint32_t> step;
  bool is_point_to_point = false;
  Nanos start = 0;
  double elapsed_ms = 0;
  // May be 0 although data moved; `transfers` then have the time.
  double transit_ms = 0;
  double wait_ms = 0;
  // The part of the wait that precedes the first transfer.
  double synchronization_ms = 0;
  // Only those that moved something.
  std::vector<Transfer> transfers;

  double idle_ms() const { return elapsed_ms - transit_ms - wait_ms; }
  // Adds it if there is none yet.
  Transfer& transfer_by(std::string_view transport);
};

// Traffic from one rank of a group to another.
struct Link {
  // An operator's name, or a pick among those of a kind: "allreduce-top1", "allreduce-total".
  std::string entry;
  // The operator that was picked.
  std::string op_name;
  // "LOCAL", "HCCS", "RDMA" and so on.
  std::string transport;
  std::uint64_t group_hash = 0;
  std::optional<std::uint32_t> step;
  bool is_point_to_point = false;
  // Ranks within the group.
  std::uint32_t source = 0;
  std::uint32_t target = 0;
  Traffic traffic;
};

struct Communication {
  std::vector<CommunicationOp> ops;
  std::vector<Link> links;
  // The transports that the profile lists for each operator, used or not.
  std::vector<std::string> transports{kTransports.begin(), kTransports.end()};
  // Nothing is known of transit, waits and links, as at level 0.
  bool has_only_times = false;
};

// In lower case: "allreduce" for "hcom_allReduce__612_4_1" and for "allreduce-top1".
std::string kind_of(std::string_view op_name);
// A send, a receive, or a batch of them.
bool is_point_to_point(std::string_view op_name);

}  // namespace npuscope::profile
