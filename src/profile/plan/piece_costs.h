#pragma once

#include "profile/plan/calibration.h"
#include "profile/plan/links.h"

namespace npuscope::profile::plan {

// Where a device's time goes.
struct TimeUse {
  double compute = 0;
  double recompute = 0;
  // The device waits for the host.
  double host = 0;
  // Communication that nothing hides, by group.
  double tp = 0;
  double cp = 0;
  double ep = 0;
  double pp = 0;
  double dp = 0;
  double optimizer = 0;
  // The device waits for other stages.
  double bubble = 0;

  double total() const { return compute + recompute + host + tp + cp + ep + pp + dp + optimizer + bubble; }
  void add(const TimeUse& other, double times);
};

inline constexpr auto kTimeUses = std::to_array<std::pair<std::string_view, double TimeUse::*>>({
    {"compute", &TimeUse::compute},
    {"recompute", &TimeUse::recompute},
    {"host", &TimeUse::host},
    {"tp", &TimeUse::tp},
    {"cp", &TimeUse::cp},
    {"ep", &TimeUse::ep},
    {"pp", &TimeUse::pp},
    {"dp", &TimeUse::dp},
    {"optimizer", &TimeUse::optimizer},
    {"bubble", &TimeUse::bubble},
});

inline void TimeUse::add(const TimeUse& other, double times) {
  for (const auto& use : kTimeUses) this->*use.second += times * other.*use.second;
}

struct PieceCost {
  ByDirection<TimeUse> device;
  ByDirection<double> launch_ms{};
  double kept_bytes = 0;
};

// The cost of each piece for one micro-batch. It does not depend on how layers are spread or recomputed.
struct PieceCosts {
  ByPiece<PieceCost> pieces;
  // The host's time for one kernel.
  double launch_ms = 0;
  // The least trusted among the pieces that the model has.
  Source time_source = Source::measured;
  Source memory_source = Source::measured;
};

PieceCosts piece_costs(const Job& job, const Calibration& calibration, const Layout& layout);

}  // namespace npuscope::profile::plan
