#include "synth/accuracy_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <utility>

#include "base/error.h"
#include "synth/msprobe_files.h"

namespace npuscope::synth {

namespace {

constexpr double kEpsilon = 1e-5;
constexpr double kWrongEpsilon = 0.5;
constexpr float kWrongScale = 1.1F;

class Network {
 public:
  Network(const AccuracyRun& run, std::int64_t step, const std::filesystem::path& folder, OutputSet& outputs)
      : run_(run), step_(step), random_(static_cast<std::uint32_t>(run.seed * run.steps + step)) {
    for (std::int64_t rank = 0; rank < run.ranks; ++rank) {
      ranks_.emplace_back(folder / fmt::format("step{}/rank{}", step, rank),
                          MsprobeFiles::Settings{run.dtype, run.level, run.saves_tensors}, outputs);
    }
  }

  std::string forward() {
    std::vector<Matrix> states(ranks_.size(), random_matrix(run_.tokens, 1));
    for (layer_ = 0; layer_ < run_.layers; ++layer_) block(states);
    for (MsprobeFiles& rank : ranks_) rank.finish();
    return faulty_entry_;
  }

 private:
  Matrix rounded(Matrix matrix) const {
    if (run_.dtype == "bfloat16")
      std::ranges::transform(matrix.values, matrix.values.begin(), round_to_bfloat16);
    return matrix;
  }

  Matrix random_matrix(std::int64_t rows, double rms) {
    Matrix matrix{rows, run_.width, std::vector<float>(rows * run_.width)};
    const double range = std::sqrt(12.0) * rms;
    for (float& value : matrix.values)
      value = static_cast<float>((static_cast<double>(random_()) * 0x1p-32 - 0.5) * range);
    return rounded(std::move(matrix));
  }

  Matrix layer_norm(Matrix x, double epsilon) const {
    for (auto row = x.values.begin(); row != x.values.end(); row += x.columns) {
      const auto count = static_cast<double>(x.columns);
      const double mean = std::accumulate(row, row + x.columns, 0.0) / count;
      const double variance = std::inner_product(row, row + x.columns, row, 0.0) / count - mean * mean;
      std::for_each(row, row + x.columns, [&](float& value) {
        value = static_cast<float>((value - mean) / std::sqrt(variance + epsilon));
      });
    }
    return rounded(std::move(x));
  }

  Matrix linear(const Matrix& x, const Matrix& weight) const {
    Matrix y{x.rows, weight.rows};
    y.values.reserve(x.values.size());
    const std::int64_t half = run_.is_other_device ? x.columns / 2 : 0;
    for (auto row = x.values.begin(); row != x.values.end(); row += x.columns) {
      for (auto unit = weight.values.begin(); unit != weight.values.end(); unit += x.columns) {
        const float first = std::inner_product(row, row + half, unit, 0.0F);
        y.values.push_back((run_.dtype == "bfloat16" ? round_to_bfloat16(first) : first) +
                           std::inner_product(row + half, row + x.columns, unit + half, 0.0F));
      }
    }
    return rounded(std::move(y));
  }

  Matrix gelu(Matrix x, float scale) const {
    for (float& value : x.values) value *= scale * (1 + std::erf(value / std::numbers::sqrt2_v<float>)) / 2;
    return rounded(std::move(x));
  }

  Matrix add(Matrix x, const Matrix& other) const {
    std::ranges::transform(x.values, other.values, x.values.begin(), std::plus());
    return rounded(std::move(x));
  }

  bool has_fault(std::string_view fault, std::size_t rank) const {
    return run_.fault == fault && layer_ == run_.fault_layer && std::cmp_equal(rank, run_.fault_rank) &&
           step_ + 1 == run_.steps;
  }

  void record(std::size_t rank, MsprobeFiles::Call call, std::string_view fault = {}) {
    if (!call.is_module) call.parent = fmt::format("Module.layers.{}.Block.forward.0", layer_);
    const std::string name = ranks_[rank].add(call);
    if (has_fault(fault, rank)) faulty_entry_ = name;
  }

  // One rank's share of the layer's MLP.
  Matrix mlp(std::size_t rank, const Matrix& x) {
    const double epsilon = has_fault("epsilon", rank) ? kWrongEpsilon : kEpsilon;
    const Matrix up = random_matrix(run_.width, 1 / std::sqrt(run_.width));
    const Matrix down = random_matrix(run_.width, 1 / std::sqrt(run_.width * run_.ranks));
    const Matrix normed = layer_norm(x, epsilon);
    Matrix hidden = linear(normed, up);
    if (has_fault("overflow", rank)) hidden.values.front() = std::numeric_limits<float>::infinity();
    const Matrix active = gelu(hidden, has_fault("scale", rank) ? kWrongScale : 1);
    Matrix share = linear(active, down);
    record(rank,
           {.op = "Functional.layer_norm",
            .inputs = {&x},
            .keywords = {{"eps", epsilon}},
            .output = &normed,
            .source = R"(line 12, in forward, \n h = self.norm(x))"},
           "epsilon");
    record(rank,
           {.op = "Functional.linear",
            .inputs = {&normed, &up},
            .output = &hidden,
            .source = R"(line 13, in forward, \n h = self.up(h))"},
           "overflow");
    record(rank,
           {.op = "Functional.gelu",
            .inputs = {&hidden},
            .output = &active,
            .source = R"(line 14, in forward, \n h = F.gelu(h))"},
           "scale");
    record(rank, {.op = "Functional.linear",
                  .inputs = {&active, &down},
                  .output = &share,
                  .source = R"(line 15, in forward, \n h = self.down(h))"});
    return share;
  }

  void block(std::vector<Matrix>& states) {
    std::vector<Matrix> shares;
    Matrix sum;
    for (std::size_t rank = 0; rank < states.size(); ++rank) {
      shares.push_back(mlp(rank, states[rank]));
      sum = rank == 0 ? shares.back() : add(std::move(sum), shares.back());
    }
    for (std::size_t rank = 0; rank < states.size(); ++rank) {
      Matrix next = add(states[rank], sum);
      if (states.size() > 1) {
        record(rank, {.op = "Distributed.all_reduce",
                      .inputs = {&shares[rank]},
                      .output = &sum,
                      .source = R"(line 16, in forward, \n dist.all_reduce(h))"});
      }
      record(rank, {.op = "Tensor.__add__",
                    .inputs = {&states[rank], &sum},
                    .output = &next,
                    .source = R"(line 17, in forward, \n return x + h)"});
      record(rank, {.op = fmt::format("Module.layers.{}.Block", layer_),
                    .is_module = true,
                    .inputs = {&states[rank]},
                    .output = &next,
                    .source = R"(line 28, in forward, \n x = layer(x))"});
      states[rank] = std::move(next);
    }
  }

  const AccuracyRun& run_;
  std::int64_t step_;
  std::int64_t layer_ = 0;
  std::mt19937 random_;
  std::vector<MsprobeFiles> ranks_;
  std::string faulty_entry_;
};

}  // namespace

std::string write_accuracy_run(const AccuracyRun& run, const std::filesystem::path& folder,
                               OutputSet& outputs) {
  if (std::min({run.layers, run.width, run.tokens, run.ranks, run.steps}) < 1)
    throw usage_error("sizes must be positive");
  std::string faulty_entry;
  for (std::int64_t step = 0; step < run.steps; ++step)
    faulty_entry = Network(run, step, folder, outputs).forward();
  return faulty_entry;
}

}  // namespace npuscope::synth
