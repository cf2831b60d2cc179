#pragma once

#include <vector>

#include "profile/plan/trial.h"

namespace npuscope::profile::plan {

// Turns what sizes alone predict into what was measured: in proportion after one trial, by a line after
// several that differ, and exactly where a trial had the same work.
class Curve {
 public:
  void add(double predicted, double measured);
  bool empty() const { return points_.empty(); }

  double operator()(double predicted) const;
  // The curve must have points.
  Source source_at(double predicted) const;

 private:
  struct Point {
    double predicted = 0;
    Mean measured;
  };
  const Point* find(double predicted) const;

  std::vector<Point> points_;
  double intercept_ = 0;
  double slope_ = 1;
};

struct PieceCalibration {
  std::array<Curve, std::tuple_size_v<KernelTimes>> times;
  // The host's time to launch the piece, if it was measured.
  std::optional<double> host_ms;
  // Idle time that the device has however far the host is ahead, as when the host reads a result.
  double stall_ms = 0;
};

struct Calibration {
  ByPiece<ByDirection<PieceCalibration>> pieces;
  ByPiece<Curve> kept_bytes;
  Curve static_bytes;
  Curve gradient_ms;
  Curve optimizer_ms;
  // The optimizer launches kernels for each tensor, so its idle time grows with the layers.
  double optimizer_gaps_per_layer = 0;
  double between_passes_ms = 0;
  double per_step_ms = 0;
  // Replaces the device's, if the layers show it.
  std::optional<double> launch_us;
};

// Without trials, every curve leaves its prediction as it is.
Calibration calibrate(const std::vector<Trial>& trials);

}  // namespace npuscope::profile::plan
