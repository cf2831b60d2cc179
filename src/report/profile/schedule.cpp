#include "report/profile/schedule.h"

#include <fmt/core.h>

#include <algorithm>

#include "profile/layers/schedule.h"

namespace npuscope::report {

namespace {

using profile::PartKind;

// Whole steps are kept until there are so many parts.
constexpr std::size_t kMostParts = 10'000;

struct TimedPart {
  std::size_t step = 0;
  std::string_view kind;
  std::string label;
  Interval span;
};

std::string label_of(const profile::Part& part, const profile::StepStructure& step) {
  if (!part.micro_batch || (part.kind != PartKind::forward && part.kind != PartKind::backward))
    return std::string(name_of(part.kind));
  return fmt::format("{}{}{}", part.kind == PartKind::forward ? 'F' : 'B', *part.micro_batch,
                     step.virtual_stages > 1 ? fmt::format(".{}", part.chunk) : "");
}

}  // namespace

Value rank_schedule(const profile::Profile& profile, const profile::Structure& structure, Nanos origin) {
  std::vector<TimedPart> parts;
  std::size_t steps = 0;
  for (; steps < structure.steps.size() && parts.size() < kMostParts; ++steps) {
    const profile::StepStructure& step = structure.steps[steps];
    for (const profile::Part& part : step.parts) {
      if (part.rows.empty()) continue;
      const auto ops = std::span(profile.ops).subspan(part.rows.begin, part.rows.size());
      const Nanos end = std::ranges::max(ops, {}, &profile::Op::end).end();
      parts.push_back({step.id.value_or(steps),
                       name_of(part.kind),
                       label_of(part, step),
                       {ops.front().start - origin, end - origin}});
    }
  }
  const auto place = profile::pipeline_place(profile);
  return Value::Object{{"rank", profile.rank},
                       {"stage", place ? Value(place->stage) : Value()},
                       {"origin_us", Timestamp{origin}},
                       {"steps_left_out", structure.steps.size() - steps},
                       {"parts", TableOf<TimedPart>("parts", "The parts of each step", std::move(parts))
                                     .add({"step", "Its step"}, &TimedPart::step)
                                     .add({"part", "Its kind"}, &TimedPart::kind)
                                     .add({"label", "With its micro-batch"}, &TimedPart::label)
                                     .add({"start_us", "Its first start"},
                                          [](const TimedPart& part) { return Duration{part.span.start}; })
                                     .add({"duration_us", "Until its last end"},
                                          [](const TimedPart& part) { return Duration{part.span.length()}; })
                                     .table()}};
}

}  // namespace npuscope::report
