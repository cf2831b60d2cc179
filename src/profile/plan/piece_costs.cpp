#include "profile/plan/piece_costs.h"

#include <algorithm>

namespace npuscope::profile::plan {

namespace {

// The loss sums its maxima, its targets and its exponentials over the vocabulary's shares.
constexpr double kLossCollectives = 3;

// Real layers keep more than their dimensions explain: Qwen3's keep 208 MB where 184 are counted.
constexpr double kUnmeasuredActivations = 1.13;

// A piece that no profile has, such as the output layer when only the first stage was kept, borrows the
// correction of a layer.
template <class CurveOf>
double corrected(Piece piece, double predicted, CurveOf curve_of, Source unmeasured, Source& source) {
  if (predicted <= 0) return 0;
  for (const Piece known : {piece, Piece::dense_layer, Piece::expert_layer}) {
    const Curve& curve = curve_of(known);
    if (curve.empty()) continue;
    source = std::max(source, known == piece ? curve.source_at(predicted) : Source::extrapolated);
    return curve(predicted);
  }
  source = std::max(source, unmeasured);
  return predicted;
}

void add_communication(Piece piece, std::size_t way, double attention_ms, const Job& job,
                       const Layout& layout, const LayoutLinks& links, TimeUse& use) {
  const ModelShape& model = job.model.shape;
  const double state = state_bytes(job, layout);
  const double tokens = token_count(job, layout);
  // Under sequence parallelism, each all-reduce becomes an all-gather and a reduce-scatter of the same cost.
  if (piece == Piece::embedding) use.tp = way == 0 ? links.tp.all_reduce(state) : 0;
  if (piece == Piece::output) {
    const double loss = job.software.has_parallel_loss
                            ? kLossCollectives * links.tp.all_reduce(kFull * tokens)
                            : links.tp.all_gather(kHalf * tokens * static_cast<double>(model.vocabulary));
    use.tp = way == 0 ? loss : links.tp.all_reduce(state);
  }
  if (piece == Piece::embedding || piece == Piece::output) return;

  const double copies = piece == Piece::expert_layer ? static_cast<double>(model.experts_per_token) : 1;
  use.tp = links.tp.all_reduce(state) + links.tp.all_reduce(copies * state);
  if (piece == Piece::expert_layer) use.ep = 2 * links.ep.all_to_all(copies * state / layout.tp);
  // Keys and values go round a ring, backward with their gradients, while attention works on the block at
  // hand.
  const double block = 2 * kHalf * tokens * static_cast<double>(model.kv_heads) *
                       static_cast<double>(model.head_dim) / layout.tp;
  use.cp =
      (layout.cp - 1) * std::max(0.0, links.cp.send(way == 0 ? block : 2 * block) - attention_ms / layout.cp);
}

}  // namespace

PieceCosts piece_costs(const Job& job, const Calibration& calibration, const Layout& layout) {
  const LayoutLinks links(job, layout);

  const auto& kinds = job.model.has_experts;
  PieceCosts costs{.launch_ms = calibration.launch_us.value_or(job.device.launch_us) / 1e3};
  for (const Piece piece : kPieces) {
    const bool is_layer = piece == Piece::dense_layer || piece == Piece::expert_layer;
    if (is_layer && std::find(kinds.begin(), kinds.end(), piece == Piece::expert_layer) == kinds.end())
      continue;
    const Work work = work_of(piece, job, layout);
    PieceCost& cost = costs.pieces[piece];
    const auto kept = [&](Piece known) -> const Curve& {
      return calibration.kept_bytes[is_layer ? known : piece];
    };
    const Source unmeasured = calibration.static_bytes.empty() ? job.device.source : Source::extrapolated;
    cost.kept_bytes = corrected(piece, work.kept_bytes, kept, unmeasured, costs.memory_source);
    if (is_layer && kept(Piece::dense_layer).empty() && kept(Piece::expert_layer).empty())
      cost.kept_bytes *= kUnmeasuredActivations;
    for (const std::size_t way : {0, 1}) {
      KernelTimes times{};
      for (std::size_t kind = 0; kind < times.size(); ++kind) {
        const auto curve = [&](Piece known) -> const Curve& {
          return calibration.pieces[known][way].times[kind];
        };
        times[kind] = corrected(piece, work.times[way][kind], curve, job.device.source, costs.time_source);
        cost.device[way].compute += times[kind];
      }
      const PieceCalibration& fitted = calibration.pieces[piece][way];
      cost.device[way].host = fitted.stall_ms;
      cost.launch_ms[way] = fitted.host_ms.value_or(costs.launch_ms * work.kernels[way]);
      add_communication(piece, way, times[kAttentionTime], job, layout, links, cost.device[way]);
    }
  }
  return costs;
}

}  // namespace npuscope::profile::plan
