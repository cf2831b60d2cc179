#include "profile/layers/costs.h"

#include <algorithm>

#include "base/parallel.h"
#include "profile/analysis/shapes.h"

namespace npuscope::profile {

namespace {

constexpr std::size_t kInfosPerTask = 16384;

// Walks a step's rows once, in order.
class Meter {
 public:
  Meter(const Kernels& kernels, const std::vector<double>& flops, Rows rows)
      : kernels_(kernels),
        ops_(kernels.profile().ops),
        flops_(flops),
        end_(rows.end),
        busy_until_(ops_[rows.begin].start),
        computing_until_(busy_until_),
        communicating_until_(busy_until_) {}

  Cost measure(Rows rows) {
    Cost cost;
    for (Row row = rows.begin; row < rows.end; ++row) {
      const Op& op = ops_[row];
      const OpKind kind = kernels_[row].kind;
      cost.idle += std::max<Nanos>(0, op.start - busy_until_);
      busy_until_ = std::max(busy_until_, op.end());
      if (kind == OpKind::communication) {
        cost.communication += op.duration;
        const Nanos exposed = exposed_time(row);
        cost.exposed_communication += exposed;
        if (kernels_[row].is_point_to_point()) exposed_transfers_ += exposed;
        continue;
      }
      computing_until_ = std::max(computing_until_, op.end());
      cost.compute += op.duration;
      cost.flops += flops_[op.info];
      if (kind == OpKind::matmul) cost.matmul += op.duration;
      if (kind == OpKind::matmul_communication) cost.matmul_communication += op.duration;
      if (kind == OpKind::attention) cost.attention_kernels += op.duration;
    }
    return cost;
  }

  Nanos busy_until() const { return busy_until_; }
  // Of the point-to-point rows so far.
  Nanos exposed_transfers() const { return exposed_transfers_; }

 private:
  // The part of a communication row that neither a kernel nor earlier communication covers.
  Nanos exposed_time(Row row) {
    const Nanos end = ops_[row].end();
    if (end <= communicating_until_) return 0;
    Nanos from = std::max({ops_[row].start, communicating_until_, computing_until_, looked_until_});
    communicating_until_ = end;
    Nanos exposed = 0;
    // Rows that an earlier call looked at are summed up in `looked_until_`.
    for (ahead_ = std::max(ahead_, row + 1); ahead_ < end_ && ops_[ahead_].start < end; ++ahead_) {
      if (kernels_[ahead_].is_communication()) continue;
      exposed += std::max<Nanos>(0, ops_[ahead_].start - from);
      looked_until_ = std::max(looked_until_, ops_[ahead_].end());
      from = std::max(from, looked_until_);
    }
    return exposed + std::max<Nanos>(0, end - from);
  }

  const Kernels& kernels_;
  const std::vector<Op>& ops_;
  const std::vector<double>& flops_;
  Row end_;
  Nanos busy_until_;
  Nanos computing_until_;
  Nanos communicating_until_;
  Nanos looked_until_ = 0;
  Row ahead_ = 0;
  Nanos exposed_transfers_ = 0;
};

void measure_layer(Meter& meter, Layer& layer) {
  layer.cost = meter.measure({layer.rows.begin, layer.mlp_rows.begin});
  const Cost mlp = meter.measure(layer.mlp_rows);
  layer.mlp_compute = mlp.compute;
  layer.cost += mlp;
  layer.cost += meter.measure({layer.mlp_rows.end, layer.rows.end});
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  compute += other.compute;
  communication += other.communication;
  exposed_communication += other.exposed_communication;
  idle += other.idle;
  matmul += other.matmul;
  matmul_communication += other.matmul_communication;
  attention_kernels += other.attention_kernels;
  flops += other.flops;
  return *this;
}

std::vector<double> flops_by_info(const Profile& profile, const OpClasses& classes) {
  std::vector<double> flops(profile.op_infos.size());
  parallel_ranges(flops.size(), kInfosPerTask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t info = begin; info < end; ++info) {
      flops[info] = flop_count(profile, profile.op_infos[info], classes.of_info(info));
    }
  });
  return flops;
}

void measure_step(const Kernels& kernels, const std::vector<double>& flops, StepStructure& step) {
  Meter meter(kernels, flops, step.rows);
  for (Part& part : step.parts) {
    const Nanos transfers_before = meter.exposed_transfers();
    if (part.layers.empty()) part.cost = meter.measure(part.rows);
    for (Layer& layer : part.layers) {
      measure_layer(meter, layer);
      part.cost += layer.cost;
    }
    step.cost += part.cost;
    // Sends and receives inside a layer carry context or experts' tokens, not the pipeline's activations.
    if (part.layers.empty()) step.bubble += meter.exposed_transfers() - transfers_before;
  }
  step.span = {kernels.profile().ops[step.rows.begin].start, meter.busy_until()};
}

}  // namespace npuscope::profile
