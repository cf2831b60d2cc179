#include "profile/plan/calibration.h"

#include <algorithm>
#include <cmath>

#include "profile/plan/stage_load.h"

namespace npuscope::profile::plan {

namespace {

constexpr double kSameWork = 1e-6;
constexpr double kDistinctWork = 0.1;
// A layer whose gaps are a larger share of it waits for the host.
constexpr double kHostBoundShare = 0.1;

// The ranks of each stage of each trial, summed. Stages differ in how far ahead their hosts get.
using StageTotals = std::vector<ByPiece<ByDirection<PieceTotal>>>;

void add_rank(const Trial& trial, const RankMeasurement& rank, Calibration& calibration) {
  for (const Piece piece : kPieces) {
    const Work work = work_of(piece, trial.job, trial.layout);
    if (rank.kept_bytes[piece].value() > 0)
      calibration.kept_bytes[piece].add(work.kept_bytes, rank.kept_bytes[piece].value());
    for (const std::size_t way : {0, 1}) {
      const PieceTotal& total = rank.pieces[piece][way];
      for (std::size_t kind = 0; kind < total.times.size() && total.runs > 0; ++kind) {
        calibration.pieces[piece][way].times[kind].add(work.times[way][kind], total.times[kind] / total.runs);
      }
    }
  }
  const std::uint32_t stage = std::min(trial.stage_of(rank), trial.layout.pp - 1);
  const Parameters held =
      stage_parameters(trial.job, trial.layout, chunks_of(trial.job.model, trial.layout))[stage];
  if (rank.static_bytes)
    calibration.static_bytes.add(static_bytes(held, trial.job, trial.layout), *rank.static_bytes);
  calibration.gradient_ms.add(gradient_ms(held, trial.job), rank.gradients.compute());
  if (rank.optimizer.kernels > 0)
    calibration.optimizer_ms.add(optimizer_ms(held, trial.job, trial.layout), rank.optimizer.compute());
}

// Where layers wait for the host, they show what it takes for each kernel.
std::optional<double> launch_ms(const StageTotals& stages) {
  std::optional<double> slowest;
  for (const auto& stage : stages) {
    for (const Piece piece : {Piece::dense_layer, Piece::expert_layer}) {
      for (const PieceTotal& total : stage[piece]) {
        const double span = total.compute() + total.gaps;
        if (total.gaps > kHostBoundShare * span)
          slowest = std::max(slowest.value_or(0), span / total.kernels);
      }
    }
  }
  return slowest;
}

// A piece that waits for the host on one stage may hide that on another, so the longest span counts.
void fit_host(const StageTotals& stages, double launch, Piece piece, std::size_t way,
              PieceCalibration& fitted) {
  for (const auto& stage : stages) {
    const PieceTotal& total = stage[piece][way];
    if (total.runs == 0) continue;
    const double span = (total.compute() + total.gaps) / total.runs;
    const double host = std::min(span, launch * total.kernels / total.runs);
    fitted.host_ms = std::max(fitted.host_ms.value_or(0), host);
    fitted.stall_ms = std::max(fitted.stall_ms, span - std::max(host, total.compute() / total.runs));
  }
}

}  // namespace

const Curve::Point* Curve::find(double predicted) const {
  const auto same = std::ranges::find_if(points_, [&](const Point& point) {
    return std::abs(point.predicted - predicted) <= kSameWork * predicted;
  });
  return same == points_.end() ? nullptr : &*same;
}

void Curve::add(double predicted, double measured) {
  if (predicted <= 0) return;
  const Point* same = find(predicted);
  (same != nullptr ? points_[same - points_.data()] : points_.emplace_back(Point{predicted}))
      .measured.add(measured);

  Mean x;
  Mean y;
  for (const Point& point : points_) {
    x.add(point.predicted);
    y.add(point.measured.value());
  }
  double spread = 0;
  double covariance = 0;
  for (const Point& point : points_) {
    spread += std::pow(point.predicted - x.value(), 2);
    covariance += (point.predicted - x.value()) * (point.measured.value() - y.value());
  }
  // Points close together say nothing of the slope, and no cost falls with the work or starts below zero.
  const double proportion = y.value() / x.value();
  const bool is_line = std::sqrt(spread) > kDistinctWork * x.value() && covariance > 0;
  slope_ = is_line ? std::min(covariance / spread, proportion) : proportion;
  intercept_ = y.value() - slope_ * x.value();
}

double Curve::operator()(double predicted) const {
  if (predicted <= 0) return 0;
  const Point* same = find(predicted);
  return same != nullptr ? same->measured.value() : intercept_ + slope_ * predicted;
}

Source Curve::source_at(double predicted) const {
  if (find(predicted) != nullptr) return Source::measured;
  return points_.size() > 1 ? Source::fitted : Source::extrapolated;
}

Calibration calibrate(const std::vector<Trial>& trials) {
  Calibration calibration;
  StageTotals stages;
  Mean optimizer_gaps;
  Mean between_passes;
  Mean per_step;
  for (const Trial& trial : trials) {
    const std::size_t first_stage = stages.size();
    stages.resize(first_stage + trial.layout.pp);
    for (const RankMeasurement& rank : trial.ranks) {
      add_rank(trial, rank, calibration);
      auto& stage = stages[first_stage + std::min(trial.stage_of(rank), trial.layout.pp - 1)];
      for (const Piece piece : kPieces) {
        for (const std::size_t way : {0, 1}) stage[piece][way] += rank.pieces[piece][way];
      }
      optimizer_gaps.add(rank.optimizer.gaps / rank.layers.structure.layers());
      between_passes.add((rank.between_passes.compute() + rank.between_passes.gaps) /
                         rank.between_passes.runs);
      per_step.add(rank.gradients.gaps + rank.logging.compute() + rank.logging.gaps);
    }
  }
  calibration.optimizer_gaps_per_layer = optimizer_gaps.value();
  calibration.between_passes_ms = between_passes.value();
  calibration.per_step_ms = per_step.value();
  if (trials.empty()) return calibration;

  const double launch = launch_ms(stages).value_or(trials.front().job.device.launch_us / 1e3);
  calibration.launch_us = 1e3 * launch;
  for (const Piece piece : kPieces) {
    for (const std::size_t way : {0, 1}) fit_host(stages, launch, piece, way, calibration.pieces[piece][way]);
  }
  return calibration;
}

}  // namespace npuscope::profile::plan
