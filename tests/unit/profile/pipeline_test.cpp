#include "profile/plan/pipeline.h"

#include <cmath>

#include "property.h"

namespace npuscope::profile::plan {
namespace {

bool is_close(double left, double right) { return std::abs(left - right) <= 1e-9 * right; }

ChunkTime any_chunk() { return {1.0 * *rc::gen::inRange(1, 50), 1.0 * *rc::gen::inRange(1, 100)}; }

PROPERTY(Pipeline, EvenStagesHaveTheClosedFormBubble) {
  const auto stages = *rc::gen::inRange(1U, 17U);
  const auto micro_batches = *rc::gen::inRange(1U, 1500U);
  const ChunkTime chunk = any_chunk();
  const double end = simulate_pipeline(std::vector(stages, chunk), stages, micro_batches).front();
  RC_ASSERT(is_close(end, (micro_batches + stages - 1) * (chunk.forward + chunk.backward)));
}

PROPERTY(Pipeline, InterleavingDividesTheBubbleByTheChunks) {
  const auto stages = *rc::gen::inRange(2U, 9U);
  const auto chunks = *rc::gen::inRange(2U, 6U);
  const auto micro_batches = stages * *rc::gen::inRange(1U, 100U);
  const ChunkTime chunk = any_chunk();
  const double end = simulate_pipeline(std::vector(stages * chunks, chunk), stages, micro_batches).front();
  RC_ASSERT(is_close(end, (micro_batches * chunks + stages - 1) * (chunk.forward + chunk.backward)));
}

PROPERTY(Pipeline, UnevenStagesLieBetweenTheLowerBoundAndRunningInTurn) {
  const auto stages = *rc::gen::inRange(2U, 9U);
  const auto micro_batches = stages * *rc::gen::inRange(1U, 100U);
  std::vector<ChunkTime> chunks(stages * *rc::gen::inRange(1U, 4U));
  double journey = 0;
  for (ChunkTime& chunk : chunks) {
    chunk = any_chunk();
    journey += chunk.forward + chunk.backward;
  }
  const double end = simulate_pipeline(chunks, stages, micro_batches).front();
  RC_ASSERT(pipeline_lower_bound(chunks, stages, micro_batches) <= end * (1 + 1e-3));
  RC_ASSERT(end <= journey * micro_batches);
}

TEST(Pipeline, ASlowLastStageSetsThePace) {
  EXPECT_EQ(simulate_pipeline({{1, 2}, {4, 5}}, 2, 3), (std::vector<double>{1 + 3 * 9 + 2, 1 + 3 * 9}));
}

}  // namespace
}  // namespace npuscope::profile::plan
