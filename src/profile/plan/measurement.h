#pragma once

#include <optional>
#include <vector>

#include "profile/layers/rank_layers.h"
#include "profile/plan/work.h"

// What the planner takes from one rank's profile. It never reads how long a communication operator lasted,
// since that includes waiting for other ranks.
namespace npuscope::profile::plan {

// Sums over the runs of one piece.
struct PieceTotal {
  double runs = 0;
  KernelTimes times{};
  // Time between kernels that the host, and no other rank, is to blame for.
  double gaps = 0;
  double kernels = 0;

  double compute() const { return times[0] + times[1] + times[2]; }
  PieceTotal& operator+=(const PieceTotal& other);
};

struct Mean {
  double sum = 0;
  double count = 0;

  void add(double value) {
    sum += value;
    ++count;
  }
  double value() const { return count > 0 ? sum / count : 0; }
};

struct LinkTotal {
  // Of large transfers, link by link.
  Traffic traffic;
  Mean small_transfer_ms;
};

struct RankMeasurement {
  RankLayers layers;
  ByPiece<ByDirection<PieceTotal>> pieces;
  ByPiece<Mean> kept_bytes;
  // The rest of a step: around each pass, over all gradients, in the optimizer, and after it.
  PieceTotal between_passes;
  PieceTotal gradients;
  PieceTotal optimizer;
  PieceTotal logging;
  std::optional<double> static_bytes;
  std::optional<double> runtime_bytes;

  LinkTotal node_links;
  LinkTotal network;
  // Known if a group of more than two ranks used the links of a node.
  std::optional<bool> has_mesh;
  bool gathers_parameters = false;
  bool overlaps_gradient_sync = false;
};

// The profile needs its communication and memory.
RankMeasurement measure_rank(const Profile& profile, std::optional<std::int64_t> step);

}  // namespace npuscope::profile::plan
