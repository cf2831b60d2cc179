#pragma once

#include <algorithm>
#include <cstdint>

// The order in which Megatron's one-forward-one-backward pipeline runs a stage's passes.
namespace npuscope {

struct Turn {
  std::uint32_t micro_batch = 0;
  std::uint32_t chunk = 0;
};

struct Interleaving {
  std::uint32_t micro_batches = 0;
  // Virtual stages on each device.
  std::uint32_t chunks = 1;
  // The micro-batches that go through one chunk before the next has its turn: the pipeline's length.
  std::uint32_t group = 1;

  std::uint32_t passes() const { return micro_batches * chunks; }

  Turn forward(std::uint32_t pass) const {
    const std::uint32_t first = pass / (group * chunks) * group;
    const std::uint32_t size = std::min(group, micro_batches - first);
    const std::uint32_t within = pass - first * chunks;
    return {first + within % size, within / size};
  }

  Turn backward(std::uint32_t pass) const {
    const Turn turn = forward(pass);
    return {turn.micro_batch, chunks - 1 - turn.chunk};
  }

  // The forward passes that a stage runs before it starts to alternate.
  std::uint32_t warm_up(std::uint32_t stage) const {
    const std::uint32_t later_stages = group - stage - 1;
    return std::min(passes(), chunks == 1 ? later_stages : 2 * later_stages + (chunks - 1) * group);
  }

  // Calls `run(is_backward, turn)` for each of a stage's passes, in order.
  template <class Run>
  void for_each_pass(std::uint32_t stage, Run run) const {
    const std::uint32_t ahead = warm_up(stage);
    for (std::uint32_t pass = 0; pass < passes() + ahead; ++pass) {
      if (pass < passes()) run(false, forward(pass));
      if (pass >= ahead) run(true, backward(pass - ahead));
    }
  }
};

}  // namespace npuscope
