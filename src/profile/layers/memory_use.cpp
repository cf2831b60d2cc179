#include "profile/layers/memory_use.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

// The host allocates long before the device computes, so the two are matched by order: the operators that
// both lists name tie them together, the rarest kinds first, and the rows between are spread evenly.
namespace npuscope::profile {

namespace {

// What both a kernel's type and a framework operator's name reveal.
enum class Tie : std::uint8_t {
  attention,
  activation,
  norm,
  gradient_norm,
  optimizer,
  ones,
  embedding,
  matmul,
  none
};

struct Mark {
  Tie tie = Tie::none;
  bool is_backward = false;

  bool operator==(const Mark&) const = default;
};

Mark mark_of(const OpClass& op) {
  constexpr auto kKinds =
      std::to_array<std::pair<OpKind, Tie>>({{OpKind::attention, Tie::attention},
                                             {OpKind::softmax, Tie::attention},
                                             {OpKind::activation, Tie::activation},
                                             {OpKind::norm, Tie::norm},
                                             {OpKind::gradient_norm, Tie::gradient_norm},
                                             {OpKind::optimizer, Tie::optimizer},
                                             {OpKind::embedding, Tie::embedding},
                                             {OpKind::matmul, Tie::matmul},
                                             {OpKind::matmul_communication, Tie::matmul}});
  for (const auto& [kind, tie] : kKinds) {
    if (op.kind == kind) return {tie, op.is_backward && tie != Tie::matmul};
  }
  return {op.arithmetic == Arithmetic::root   ? Tie::norm
          : op.arithmetic == Arithmetic::ones ? Tie::ones
                                              : Tie::none};
}

// The first of consecutive marks that are alike: one operator may allocate, or launch, several times.
struct Run {
  Mark mark;
  std::uint32_t index = 0;
};

void add_mark(std::vector<Run>& runs, Mark mark, std::uint32_t index) {
  if (mark.tie != Tie::none && (runs.empty() || runs.back().mark != mark)) runs.push_back({mark, index});
}

// A kernel, and its first allocation.
struct Match {
  Row row = 0;
  std::uint32_t allocation = 0;
};

std::vector<Run> runs_of(const std::vector<Run>& all, Tie tie) {
  std::vector<Run> runs;
  std::ranges::copy_if(all, std::back_inserter(runs), [&](const Run& run) { return run.mark.tie == tie; });
  return runs;
}

// Takes the runs before `end` off the front, and returns those of them after `begin`.
std::span<const Run> take_between(std::span<const Run>& runs, std::uint32_t begin, std::uint32_t end) {
  while (!runs.empty() && runs.front().index <= begin) runs = runs.subspan(1);
  std::size_t count = 0;
  while (count < runs.size() && runs[count].index < end) ++count;
  return std::exchange(runs, runs.subspan(count)).first(count);
}

// Between each two matches, pairs all the runs if both sides have as many, else only the first.
std::vector<Match> refine(const std::vector<Match>& matches, std::span<const Run> kernels,
                          std::span<const Run> allocations) {
  std::vector<Match> refined{matches.front()};
  for (std::size_t index = 1; index < matches.size(); ++index) {
    const auto launched = take_between(kernels, matches[index - 1].row, matches[index].row);
    const auto allocated =
        take_between(allocations, matches[index - 1].allocation, matches[index].allocation);
    const std::size_t pairs = launched.size() == allocated.size()
                                  ? launched.size()
                                  : std::min({launched.size(), allocated.size(), std::size_t{1}});
    for (std::size_t pair = 0; pair < pairs && launched[pair].mark == allocated[pair].mark; ++pair) {
      refined.push_back({launched[pair].index, allocated[pair].index});
    }
    refined.push_back(matches[index]);
  }
  return refined;
}

class MemoryTrack {
 public:
  explicit MemoryTrack(const Kernels& kernels) {
    const Profile& profile = kernels.profile();
    std::vector<Run> allocated;
    std::vector<std::optional<Mark>> mark_by_name(profile.strings.size());
    for (const Allocation& allocation : profile.allocations) {
      const std::string_view name = profile.strings[allocation.name];
      if (!allocation.allocated_at || allocation.total_allocated <= 0 || name.starts_with("cann::")) continue;
      std::optional<Mark>& mark = mark_by_name[static_cast<std::size_t>(allocation.name)];
      if (!mark) mark = mark_of(classify_name(name));
      add_mark(allocated, *mark, static_cast<std::uint32_t>(allocations_.size()));
      allocations_.push_back(&allocation);
    }
    const auto rows = static_cast<Row>(profile.ops.size());
    std::vector<Run> launched;
    for (Row row = 0; row < rows; ++row) add_mark(launched, mark_of(kernels[row]), row);
    matches_ = {{0, 0}, {rows, static_cast<std::uint32_t>(allocations_.size())}};
    for (int tie = 0; tie < static_cast<int>(Tie::none); ++tie) {
      matches_ = refine(matches_, runs_of(launched, static_cast<Tie>(tie)),
                        runs_of(allocated, static_cast<Tie>(tie)));
    }
  }

  std::size_t match_count() const { return matches_.size() - 2; }

  MemoryUse use_of(Rows rows) const {
    const std::size_t begin = first_allocation(rows.begin);
    const std::size_t end = first_allocation(rows.end);
    MemoryUse use{.start = before(begin), .end = before(end)};
    use.peak = std::max(use.start, use.end);
    for (std::size_t index = begin; index < end; ++index) {
      use.peak = std::max(use.peak, allocations_[index]->total_allocated);
    }
    return use;
  }

 private:
  std::size_t first_allocation(Row row) const {
    const auto after = std::ranges::lower_bound(matches_, row, {}, &Match::row);
    if (after->row == row) return after->allocation;
    const Match& previous = after[-1];
    return previous.allocation + std::size_t{after->allocation - previous.allocation} * (row - previous.row) /
                                     (after->row - previous.row);
  }

  std::int64_t before(std::size_t index) const {
    const Allocation& allocation = *allocations_[std::min(index, allocations_.size() - 1)];
    return allocation.total_allocated -
           std::clamp<std::int64_t>(allocation.bytes, 0, allocation.total_allocated);
  }

  std::vector<const Allocation*> allocations_;
  std::vector<Match> matches_;
};

}  // namespace

void measure_memory(const Kernels& kernels, std::vector<StepStructure>& steps) {
  if (kernels.profile().allocations.empty()) return;
  const MemoryTrack track(kernels);
  std::size_t layers = 0;
  for (const StepStructure& step : steps) {
    for (const Part& part : step.parts) layers += part.layers.size();
  }
  if (track.match_count() < std::max<std::size_t>(layers, 1)) return;
  for (StepStructure& step : steps) {
    for (Part& part : step.parts) {
      part.memory = track.use_of(part.rows);
      for (Layer& layer : part.layers) layer.memory = track.use_of(layer.rows);
    }
  }
}

}  // namespace npuscope::profile
