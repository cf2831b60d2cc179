#include "profile/plan/search.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "profile/plan/splits.h"

namespace npuscope::profile::plan {

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Refining one layout stops after simulating this many passes. The rest of an estimate costs as much as some
// more.
constexpr std::uint64_t kRefinedPasses = 200'000;
constexpr std::uint64_t kPassesPerEstimate = 16;
constexpr double kLeastGain = 0.001;

struct Bounded {
  Layout layout;
  double lower_bound_ms = 0;
};

// The layouts that share TP, CP, PP and EP.
class Family {
 public:
  Family(const Job& job, const Calibration& calibration, const Request& request)
      : job_(job), calibration_(calibration), request_(request) {}

  void explore(const Layout& sizes) {
    std::optional<PieceCosts> costs;
    std::uint32_t costed_size = 0;
    for (Layout& layout : schedules_of(job_, request_, sizes)) {
      if (std::exchange(costed_size, layout.micro_batch_size) != layout.micro_batch_size)
        costs = piece_costs(job_, calibration_, layout);
      const auto splits = request_.chunk_layers.empty() ? splits_of(job_, *costs, layout)
                                                        : std::vector(1, request_.chunk_layers);
      for (const std::vector<std::uint32_t>& split : splits) {
        layout.chunk_layers = split;
        try_optimizers(*costs, layout);
      }
    }
    std::ranges::stable_sort(fitting_, {}, &Bounded::lower_bound_ms);
  }

  double lower_bound_ms() const { return fitting_.empty() ? kInfinity : fitting_.front().lower_bound_ms; }
  double least_bytes() const { return least_bytes_; }
  const Layout& smallest() const { return smallest_; }
  std::uint64_t layouts_tried() const { return layouts_tried_; }

  // Simulates only the layouts that might beat both `limit_ms` and each other.
  std::optional<Estimate> fastest(double limit_ms) const {
    std::optional<Estimate> best;
    for (const Bounded& bounded : fitting_) {
      if (bounded.lower_bound_ms >= limit_ms) break;
      Estimate estimate = estimate_step(job_, calibration_, bounded.layout);
      if (estimate.step_ms >= limit_ms) continue;
      limit_ms = estimate.step_ms;
      best = std::move(estimate);
    }
    return best;
  }

 private:
  void try_optimizers(const PieceCosts& costs, Layout& layout) {
    const StepModel model(job_, calibration_, costs, layout);
    const bool has_copies = layout.dp * layout.cp > 1;
    for (const bool is_distributed : {true, false}) {
      const bool is_wanted = request_.has_distributed_optimizer
                                 ? request_.has_distributed_optimizer == is_distributed
                                 : has_copies || !is_distributed;
      if (!is_wanted) continue;
      layout.has_distributed_optimizer = is_distributed;
      ++layouts_tried_;
      if (recompute_to_fit(model, layout)) fitting_.push_back({layout, model.lower_bound_ms()});
    }
  }

  // Recomputation only costs time, so the least that fits is the best.
  bool recompute_to_fit(const StepModel& model, Layout& layout) {
    const std::uint32_t all = std::ranges::max(layout.chunk_layers);
    std::uint32_t low = std::min(request_.recomputed_layers.value_or(0), all);
    std::uint32_t high = std::min(request_.recomputed_layers.value_or(all), all);
    const auto fits = [&](std::uint32_t count) {
      layout.recomputed_layers = count;
      const double bytes = model.needed_bytes();
      if (bytes > request_.memory_bytes && bytes < least_bytes_) {
        least_bytes_ = bytes;
        smallest_ = layout;
      }
      return bytes <= request_.memory_bytes;
    };
    if (fits(low)) return true;
    if (!fits(high)) return false;
    while (low + 1 < high) {
      const std::uint32_t middle = std::midpoint(low, high);
      (fits(middle) ? high : low) = middle;
    }
    layout.recomputed_layers = high;
    return true;
  }

  const Job& job_;
  const Calibration& calibration_;
  const Request& request_;
  std::vector<Bounded> fitting_;
  // Among the layouts that do not fit.
  Layout smallest_;
  double least_bytes_ = kInfinity;
  std::uint64_t layouts_tried_ = 0;
};

// Moves single layers between chunks for as long as that helps. Which chunk a layer is best in depends on
// what runs beside it, and only the simulation knows that.
void refine(const Job& job, const Calibration& calibration, const Request& request, Estimate& best) {
  Layout layout = best.layout;
  std::vector<std::uint32_t>& layers = layout.chunk_layers;
  const PieceCosts costs = piece_costs(job, calibration, layout);
  const std::uint64_t moves = layers.size() * layers.size();
  std::uint64_t tries = kRefinedPasses / (layers.size() * (layout.micro_batches + kPassesPerEstimate));
  for (std::uint64_t move = 0, unchanged = 0; unchanged <= moves && tries > 0; ++move, ++unchanged) {
    std::uint32_t& from = layers[layers.size() - 1 - move / layers.size() % layers.size()];
    std::uint32_t& to = layers[move % layers.size()];
    if (&from == &to || from == 1) continue;
    --from;
    ++to;
    --tries;
    const StepModel model(job, calibration, costs, layout);
    Estimate estimate = model.estimate();
    if (estimate.needed_bytes <= request.memory_bytes && estimate.step_ms < (1 - kLeastGain) * best.step_ms) {
      best = std::move(estimate);
      unchanged = 0;
    } else {
      ++from;
      --to;
    }
  }
}

}  // namespace

SearchResult search_layouts(const Job& job, const Calibration& calibration, const Request& request,
                            std::size_t count) {
  const std::vector<Layout> sizes = parallel_sizes(job, request);
  std::vector<Family> families(sizes.size(), Family(job, calibration, request));
  parallel_for(sizes.size(), [&](std::size_t index) { families[index].explore(sizes[index]); });

  std::vector<const Family*> order;
  order.reserve(families.size());
  for (const Family& family : families) order.push_back(&family);
  std::ranges::stable_sort(order, {}, &Family::lower_bound_ms);
  SearchResult result;
  std::vector<Estimate>& best = result.candidates;
  for (const Family* family : order) {
    result.layouts_tried += family->layouts_tried();
    std::optional<Estimate> estimate = family->fastest(best.size() < count ? kInfinity : best.back().step_ms);
    if (!estimate) continue;
    const auto place = std::ranges::upper_bound(best, estimate->step_ms, {}, &Estimate::step_ms);
    best.insert(place, std::move(*estimate));
    if (best.size() > count) best.pop_back();
  }
  if (request.chunk_layers.empty()) {
    parallel_for(best.size(), [&](std::size_t index) { refine(job, calibration, request, best[index]); });
    std::ranges::stable_sort(best, {}, &Estimate::step_ms);
  }
  if (best.empty()) {
    const Family& family = *std::ranges::min_element(families, {}, &Family::least_bytes);
    result.smallest = estimate_step(job, calibration, family.smallest());
  }
  return result;
}

}  // namespace npuscope::profile::plan
