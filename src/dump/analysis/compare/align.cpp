#include "dump/analysis/compare/align.h"

#include <algorithm>
#include <bit>

#include "base/parallel.h"
#include "dump/analysis/compare/call_names.h"
#include "dump/analysis/compare/sequence_diff.h"

namespace npuscope::dump {

namespace {

// Ever coarser descriptions of a call. Each pairs what the finer ones left between their pairs.
enum Likeness : std::uint8_t { values, weights, source, shapes, module, shapes_anywhere, op, likeness_count };

// Values that agree to about three digits are alike.
constexpr int kIgnoredValueBits = 43;

std::uint64_t mixed(std::uint64_t hash, std::uint64_t part) {
  return Hash()(std::rotl(hash, 23) ^ Hash()(part));
}

std::uint64_t rough(const Number& number) {
  return std::bit_cast<std::uint64_t>(to_real(number).value_or(0)) >> kIgnoredValueBits;
}

// A run's calls, less those that follow their forward call's pairing.
struct Calls {
  Calls(const Dump& dump, CallNames names, bool use_modules, bool use_forward) {
    for (std::uint32_t index = 0; index < dump.entries.size(); ++index) {
      const Entry& entry = dump.entries[index];
      if (use_forward && entry.forward != kNone) continue;
      const CallNames::Name name = names.of(entry);
      const auto phase = static_cast<std::uint64_t>(entry.phase);
      entries.push_back(index);
      keys[op].push_back(mixed(name.op, phase));
      keys[module].push_back(mixed(use_modules ? name.placed : name.op, phase));
    }
  }

  void describe_closely(const Dump& dump) {
    std::vector<std::uint64_t> code(dump.stacks.size());
    for (std::size_t call = 0; call < entries.size(); ++call) {
      const Entry& entry = dump.entries[entries[call]];
      std::uint64_t shape = 0;
      std::uint64_t arguments = 0;
      std::uint64_t extremes = 0;
      std::uint64_t weight_extremes = 0;
      for (const Item& item : dump.items_of(entry)) {
        if (item.kind == ItemKind::tensor) {
          shape = mixed(shape, Hash()(dump.strings[item.shape]));
          const std::uint64_t own = mixed(rough(item.statistics.max), rough(item.statistics.min));
          // Rounding changes the first input and the outputs, but not the weights between them.
          if (extremes != 0 && item.role != Role::output) weight_extremes = mixed(weight_extremes, own);
          extremes = mixed(extremes, own) | 1;
        } else {
          arguments = mixed(arguments, rough(item.statistics.max));
        }
      }
      // Paths and line numbers differ between two checkouts; the line's text does not.
      if (entry.stack != kNone && code[entry.stack] == 0) {
        const Frame* const frame = dump.source_of(entry);
        code[entry.stack] = Hash()(frame != nullptr ? dump.strings[frame->code] : "");
      }
      const std::uint64_t placed = mixed(keys[module][call], shape);
      keys[shapes_anywhere].push_back(mixed(keys[op][call], shape));
      keys[shapes].push_back(placed);
      keys[source].push_back(mixed(mixed(placed, arguments), entry.stack != kNone ? code[entry.stack] : 0));
      keys[values].push_back(mixed(placed, extremes));
      keys[weights].push_back(mixed(placed, weight_extremes));
    }
  }

  std::span<const std::uint64_t> range(Likeness likeness, std::uint32_t begin, std::uint32_t end) const {
    return std::span(keys[likeness]).subspan(begin, end - begin);
  }

  std::vector<std::uint32_t> entries;
  std::array<std::vector<std::uint64_t>, likeness_count> keys;
};

class Aligner {
 public:
  Aligner(const Dump& target, const Dump& golden, Calls target_calls, Calls golden_calls)
      : target_(target),
        golden_(golden),
        left_(std::move(target_calls)),
        right_(std::move(golden_calls)),
        partners_(target.entries.size(), kNone),
        is_taken_(golden.entries.size()) {}

  std::vector<std::uint32_t> run() {
    parallel_invoke({[&] { left_.describe_closely(target_); }, [&] { right_.describe_closely(golden_); }});
    align(
        {},
        {static_cast<std::uint32_t>(left_.entries.size()), static_cast<std::uint32_t>(right_.entries.size())},
        values);
    pair_moved_calls();
    pair_backward_calls();
    return std::move(partners_);
  }

 private:
  void pair(std::uint32_t target_entry, std::uint32_t golden_entry) {
    partners_[target_entry] = golden_entry;
    is_taken_[golden_entry] = true;
  }

  // Two lists of the same calls pair in order, whatever their values, unless their shapes tell of a swap.
  bool are_same_calls(Match begin, Match end, Likeness likeness) const {
    const Likeness required = likeness == values ? shapes : module;
    return std::ranges::equal(left_.range(required, begin.left, end.left),
                              right_.range(required, begin.right, end.right));
  }

  void align(Match begin, Match end, Likeness likeness) {
    if (begin.left == end.left || begin.right == end.right || likeness == likeness_count) return;
    if (are_same_calls(begin, end, likeness)) {
      while (begin.left < end.left) pair(left_.entries[begin.left++], right_.entries[begin.right++]);
      return;
    }
    const auto left = left_.range(likeness, begin.left, end.left);
    const auto right = right_.range(likeness, begin.right, end.right);
    const auto next = static_cast<Likeness>(likeness + 1);
    Match done = begin;
    for (const Match match :
         likeness <= weights ? unique_matches(left, right) : common_subsequence(left, right)) {
      const Match at = {begin.left + match.left, begin.right + match.right};
      align(done, at, next);
      pair(left_.entries[at.left], right_.entries[at.right]);
      done = {at.left + 1, at.right + 1};
    }
    align(done, end, next);
  }

  // What both runs did in another order: a module is known by its name, any other call by its source.
  void pair_moved_calls() {
    HashMap<std::uint64_t, std::array<std::vector<std::uint32_t>, 2>> unpaired;
    const auto note = [&](const Dump& dump, const Calls& calls, std::size_t call, std::size_t side) {
      const std::uint32_t entry = calls.entries[call];
      unpaired[calls.keys[dump.entries[entry].kind == EntryKind::op ? source : module][call]][side].push_back(
          entry);
    };
    for (std::size_t call = 0; call < left_.entries.size(); ++call) {
      if (partners_[left_.entries[call]] == kNone) note(target_, left_, call, 0);
    }
    for (std::size_t call = 0; call < right_.entries.size(); ++call) {
      if (!is_taken_[right_.entries[call]]) note(golden_, right_, call, 1);
    }
    for (const auto& [key, sides] : unpaired) {
      if (sides[0].size() != sides[1].size()) continue;
      for (std::size_t index = 0; index < sides[0].size(); ++index) pair(sides[0][index], sides[1][index]);
    }
  }

  void pair_backward_calls() {
    // By forward call and phase, the earliest last.
    HashMap<std::array<std::uint32_t, 2>, std::vector<std::uint32_t>> followers;
    for (auto index = static_cast<std::uint32_t>(golden_.entries.size()); index-- > 0;) {
      const Entry& entry = golden_.entries[index];
      if (entry.forward == kNone || is_taken_[index]) continue;
      followers[{entry.forward, static_cast<std::uint32_t>(entry.phase)}].push_back(index);
    }
    for (std::uint32_t index = 0; index < target_.entries.size(); ++index) {
      const Entry& entry = target_.entries[index];
      if (entry.forward == kNone || partners_[index] != kNone) continue;
      const auto found = followers.find({partners_[entry.forward], static_cast<std::uint32_t>(entry.phase)});
      if (found == followers.end() || found->second.empty()) continue;
      pair(index, found->second.back());
      found.value().pop_back();
    }
  }

  const Dump& target_;
  const Dump& golden_;
  Calls left_;
  Calls right_;
  std::vector<std::uint32_t> partners_;
  std::vector<bool> is_taken_;
};

bool places_its_ops(const Dump& dump) {
  return std::ranges::any_of(dump.entries, [](const Entry& entry) {
    return entry.kind == EntryKind::op && entry.module_path != StringId::none;
  });
}

bool has_forward_calls(const Dump& dump) {
  return std::ranges::any_of(dump.entries, [](const Entry& entry) { return entry.phase == Phase::forward; });
}

}  // namespace

std::vector<std::uint32_t> align_entries(const Dump& target, const Dump& golden, const Mapping& mapping) {
  const bool is_fuzzy = mapping.fuzzy || target.framework != golden.framework || !mapping.layers.empty();
  const bool use_modules = places_its_ops(target) && places_its_ops(golden);
  const bool use_forward = has_forward_calls(target) && has_forward_calls(golden);
  const Mapping none;
  return Aligner(target, golden, Calls(target, {target, mapping, is_fuzzy}, use_modules, use_forward),
                 Calls(golden, {golden, none, is_fuzzy}, use_modules, use_forward))
      .run();
}

}  // namespace npuscope::dump
