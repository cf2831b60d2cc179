#include "profile/plan/pipeline.h"

#include <algorithm>

#include "base/interleaving.h"

namespace npuscope::profile::plan {

namespace {

// Beyond this many rounds of one micro-batch a stage, the steady state only repeats.
constexpr std::uint32_t kMostRounds = 64;

class Simulation {
 public:
  Simulation(const std::vector<ChunkTime>& chunks, std::uint32_t stages, std::uint32_t micro_batches)
      : chunks_(chunks),
        order_{micro_batches, static_cast<std::uint32_t>(chunks.size() / stages), stages},
        progress_(stages),
        clocks_(stages),
        journeys_(micro_batches) {}

  std::vector<double> run() {
    for (bool has_moved = true; has_moved;) {
      has_moved = false;
      for (std::uint32_t stage = 0; stage < order_.group; ++stage) has_moved |= advance(stage);
      for (std::uint32_t stage = order_.group; stage-- > 0;) has_moved |= advance(stage);
    }
    return std::move(clocks_);
  }

 private:
  struct Progress {
    std::uint32_t forward = 0;
    std::uint32_t backward = 0;
  };

  // A micro-batch goes through all chunks and back, each leg after the one before.
  struct Journey {
    std::size_t legs = 0;
    double end = 0;
  };

  // Runs the stage's passes until one has to wait for its input.
  bool advance(std::uint32_t stage) {
    Progress& done = progress_[stage];
    const std::uint32_t ahead = order_.warm_up(stage);
    const std::size_t legs = 2 * chunks_.size();
    bool has_moved = false;
    while (done.backward < order_.passes()) {
      const bool is_forward = done.forward < order_.passes() && done.forward <= done.backward + ahead;
      const Turn turn = is_forward ? order_.forward(done.forward) : order_.backward(done.backward);
      const std::size_t chunk = turn.chunk * order_.group + stage;
      Journey& journey = journeys_[turn.micro_batch];
      if (journey.legs != (is_forward ? chunk : legs - 1 - chunk)) break;
      clocks_[stage] = std::max(clocks_[stage], journey.end) +
                       (is_forward ? chunks_[chunk].forward : chunks_[chunk].backward);
      journey = {journey.legs + 1, clocks_[stage]};
      ++(is_forward ? done.forward : done.backward);
      has_moved = true;
    }
    return has_moved;
  }

  const std::vector<ChunkTime>& chunks_;
  Interleaving order_;
  std::vector<Progress> progress_;
  std::vector<double> clocks_;
  std::vector<Journey> journeys_;
};

}  // namespace

std::vector<double> simulate_pipeline(const std::vector<ChunkTime>& chunks, std::uint32_t stages,
                                      std::uint32_t micro_batches) {
  if (micro_batches / stages <= kMostRounds) return Simulation(chunks, stages, micro_batches).run();
  const std::uint32_t span = kMostRounds / 4 * stages;
  const std::uint32_t shorter = span + micro_batches % stages;
  const std::vector<double> earlier = Simulation(chunks, stages, shorter).run();
  std::vector<double> ends = Simulation(chunks, stages, shorter + span).run();
  const double rest = (ends[0] - earlier[0]) / span * (micro_batches - shorter - span);
  for (double& end : ends) end += rest;
  return ends;
}

double pipeline_lower_bound(const std::vector<ChunkTime>& chunks, std::uint32_t stages,
                            std::uint32_t micro_batches) {
  double bound = 0;
  double fill_and_drain = 0;
  for (std::uint32_t stage = 0; stage < stages; ++stage) {
    double busy = 0;
    for (std::size_t chunk = stage; chunk < chunks.size(); chunk += stages)
      busy += chunks[chunk].forward + chunks[chunk].backward;
    bound = std::max(bound, fill_and_drain + busy * micro_batches);
    fill_and_drain += chunks[stage].forward + chunks[stage].backward;
  }
  return bound;
}

}  // namespace npuscope::profile::plan
