#include "api/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "api/plan_request.h"
#include "base/error.h"
#include "base/text.h"
#include "profile/plan/facts.h"
#include "profile/plan/flags.h"
#include "profile/plan/search.h"

namespace npuscope::api {

namespace {

using namespace profile::plan;

constexpr std::size_t kLayoutsShown = 10;

std::string sizes_text(const Layout& layout) {
  std::string text = fmt::format("TP {}, PP {}, DP {}", layout.tp, layout.pp, layout.dp);
  if (layout.cp > 1) text += fmt::format(", CP {}", layout.cp);
  if (layout.ep > 1) text += fmt::format(", EP {}", layout.ep);
  return text;
}

// A trial's own layout as the model predicts it, beside what happened. Only this reads a step's length or
// peak.
Value check_trial(const Trial& trial, const Calibration& calibration) {
  const Estimate estimate = estimate_step(trial.job, calibration, trial.layout);
  Nanos longest = 0;
  std::vector<std::optional<double>> peaks(trial.layout.pp);
  for (const RankMeasurement& rank : trial.ranks) {
    longest = std::max(longest, rank.layers.step().span.length());
    std::optional<double>& peak = peaks[std::min(trial.stage_of(rank), trial.layout.pp - 1)];
    if (rank.layers.peak_allocated)
      peak = std::max(peak.value_or(0), static_cast<double>(*rank.layers.peak_allocated) / kMebibyte);
  }
  Value facts = estimate_facts(trial.job, estimate);
  facts.set("path", trial.path.string())
      .set("measured_ms", to_ms(longest))
      .set("predicted_ms", estimate.step_ms)
      .set("measured_peak_mb", peaks)
      .set("predicted_peak_mb", facts["peak_mb_per_stage"]);
  return facts;
}

std::string remedy(const Estimate& smallest, const Request& request) {
  std::vector<std::string_view> remedies{"more devices", "devices with more memory", "a shorter --sequence"};
  const Layout& layout = smallest.layout;
  if (layout.recomputed_layers < std::ranges::max(layout.chunk_layers) && request.recomputed_layers)
    remedies.emplace_back("--recompute full");
  if (request.micro_batch_size > 1U) remedies.emplace_back("a smaller --micro-batch-size");
  if (request.has_distributed_optimizer == false) remedies.emplace_back("--distributed-optimizer on");
  if (request.tp || request.pp || request.ep) remedies.emplace_back("a larger TP, PP or EP");
  return fmt::format(
      "The smallest layout ({}) needs {:.1f} GB a device, and there are {:g}. What would help: {}.",
      sizes_text(layout), smallest.needed_bytes / kGibibyte, request.memory_bytes / kGibibyte,
      fmt::join(remedies, ", "));
}

void say_estimate(const Estimate& estimate, Answer& answer) {
  std::vector<double> peaks = estimate.peak_bytes;
  for (double& peak : peaks) peak /= kGibibyte;
  answer.say("");
  answer.show(breakdown_table(estimate));
  answer.say("");
  answer.say(fmt::format("Peak GB by stage: {:.1f}. A device needs {:.1f} GB with the runtime's.",
                         fmt::join(peaks, ", "), estimate.needed_bytes / kGibibyte));
  answer.say(fmt::format("Inputs: {}.", sources_text(estimate)));
}

}  // namespace

Answer plan(const PlanOptions& options) {
  if (options.top < 1) throw usage_error("--top must be at least 1");
  Answer answer;
  const auto [job, trials, request] = read_plan_request(options, answer.losses);
  const Calibration calibration = calibrate(trials);
  const SearchResult result = search_layouts(job, calibration, request, options.top);

  Value::Array candidates;
  for (const Estimate& estimate : result.candidates) candidates.push_back(estimate_facts(job, estimate));
  Value::Array checks;
  for (const Trial& trial : trials) checks.push_back(check_trial(trial, calibration));
  answer.facts.set("layers", job.model.layers())
      .set("sequence", job.sequence)
      .set("devices", request.devices)
      .set("global_batch", request.global_batch)
      .set("layouts_tried", result.layouts_tried)
      .set("profiled", checks.empty() ? Value() : checks.front())
      .set("profiles", checks)
      .set("candidates", std::move(candidates))
      .set("smallest", result.smallest ? estimate_facts(job, *result.smallest) : Value())
      .set("reason", result.smallest ? Value(remedy(*result.smallest, request)) : Value());

  if (result.smallest) {
    answer.is_finding = true;
    answer.say("No layout fits.", Tone::bad);
    answer.say(remedy(*result.smallest, request));
    say_estimate(*result.smallest, answer);
  } else {
    const Estimate& best = result.candidates.front();
    answer.say(fmt::format("Best on {}: {}, at {:.1f} ms a step", counted(request.devices, "device"),
                           sizes_text(best.layout), best.step_ms),
               Tone::heading);
    answer.say("  " + launch_flags(job, best.layout));
    say_estimate(best, answer);
    answer.say("");
    answer.show(layout_table(result.candidates).head(kLayoutsShown));
  }
  answer.say("");
  for (std::size_t index = 0; index < trials.size(); ++index) {
    answer.say(fmt::format("The profiled layout ({}) took {:.1f} ms; from its parts, {:.1f} ms is predicted.",
                           sizes_text(trials[index].layout), *checks[index]["measured_ms"].real(),
                           *checks[index]["predicted_ms"].real()),
               Tone::quiet);
  }
  if (trials.empty())
    answer.say("No profile was given, so nothing here was measured. Profile the best layout, and plan again.",
               Tone::quiet);
  return answer;
}

}  // namespace npuscope::api
