#include "base/losses.h"

#include <algorithm>
#include <tuple>

namespace npuscope {

namespace {
constexpr std::size_t kMostEntriesOfAKind = 1000;
}

void Losses::add(Loss loss) {
  if (loss.count == 0) return;
  // One damaged file may serve several steps or ranks.
  const auto is_same = [&](const Loss& other) {
    return std::tie(other.count, other.offset, other.file, other.kind, other.detail) ==
           std::tie(loss.count, loss.offset, loss.file, loss.kind, loss.detail);
  };
  if (!loss.file.empty() && std::ranges::any_of(entries_, is_same)) return;
  KindTally& tally = tallies_[loss.kind + ' ' + loss.unit];
  if (tally.listed < kMostEntriesOfAKind) {
    tally = {tally.listed + 1, entries_.size()};
    entries_.push_back(std::move(loss));
    return;
  }
  Loss& rest = entries_[tally.last_entry];
  rest.count += loss.count;
  rest.detail = "here and in further places, too many to list";
}

void Losses::append(const Losses& other) {
  for (const Loss& loss : other.entries_) add(loss);
}

Table Losses::table() const {
  return TableOf<Loss>("losses", "What could not be read or was left out", entries_)
      .add({"kind", "The kind of loss"}, &Loss::kind)
      .add({"count", "How much was lost"}, &Loss::count)
      .add({"unit", "What the count counts"}, &Loss::unit)
      .add({"file", "Where it was found"}, &Loss::file)
      .add({"offset", "The position in that file", "bytes"}, &Loss::offset)
      .add({"detail", "What happened"}, &Loss::detail)
      .add({"affects", "The results that lack something"}, &Loss::affects)
      .table();
}

}  // namespace npuscope
