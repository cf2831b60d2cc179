#pragma once

#include <optional>
#include <vector>

#include "api/rank_steps.h"
#include "base/answer.h"
#include "dump/analysis/measurement.h"
#include "tensor/slice.h"

// The parts of the tensor command's answer. Each adds its facts and its piece of the page.
namespace npuscope::api {

// A tensor in one step.
struct TensorState {
  Step step;
  // Absent if only statistics were dumped.
  std::optional<Tensor> elements;
  dump::Measurement measurement;
};

void add_statistics(const TensorState& state, Answer& answer);
void add_histogram(const TensorState& state, std::size_t bins, Answer& answer);

// Both have their elements, in one shape. Returns the size up to which a change counts as none.
double add_change(const TensorState& current, const TensorState& previous, double tolerance, Answer& answer);

struct EarlierElements {
  Tensor tensor;
  double negligible_change;
};
// Throws a usage error for more elements than anyone could read.
void add_slice(const Tensor& tensor, const Slice& slice, const std::optional<EarlierElements>& earlier,
               Answer& answer);

// Where there is one, a state's first change is that from the state before.
void add_trend(const std::vector<TensorState>& states, Answer& answer);

}  // namespace npuscope::api
