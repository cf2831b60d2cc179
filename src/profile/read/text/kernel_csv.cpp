#include "profile/read/text/kernel_csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "base/text.h"
#include "io/csv_reader.h"
#include "profile/read/finish.h"
#include "profile/read/op_infos.h"

namespace npuscope::profile::text {

namespace {

namespace fs = std::filesystem;

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

struct TensorColumns {
  std::size_t shapes, types, formats;
};

// Finds a file's columns under the names of both files, old and new.
struct Columns {
  explicit Columns(const CsvFile& csv) : file(csv) {}

  std::size_t plain(CsvFile::Names names) { return known.emplace_back(file.find(names)); }
  std::size_t needed(CsvFile::Names names) { return known.emplace_back(file.require(names)); }
  std::size_t describing(CsvFile::Names names) { return descriptive.emplace_back(plain(names)); }

  const CsvFile& file;
  std::vector<std::size_t> known;
  // Those that an OpInfo is made from.
  std::vector<std::size_t> descriptive;

  std::size_t start = needed({"Start Time(us)", "Task Start Time(us)"});
  std::size_t duration = needed({"Duration(us)", "Task Duration(us)"});
  std::size_t wait = plain({"Wait Time(us)", "Task Wait Time(us)"});
  std::size_t step = plain({"Step Id", "Infer ID"});
  std::size_t device = plain({"Device_id"});
  std::size_t model = plain({"Model ID"});
  std::size_t model_name = plain({"Model Name"});
  std::size_t task = plain({"Task ID"});
  std::size_t stream = plain({"Stream ID"});
  std::size_t context = plain({"Context ID"});
  std::size_t name = descriptive.emplace_back(needed({"Name", "Op Name"}));
  std::size_t type = describing({"Type", "OP Type"});
  std::size_t state = describing({"OP State"});
  std::size_t core = describing({"Accelerator Core", "Task Type"});
  std::size_t blocks = describing({"Block Num", "Block Dim"});
  std::size_t mix_blocks = describing({"Mix Block Num", "Mix Block Dim"});
  std::size_t hf32 = describing({"HF32 Eligible"});
  TensorColumns inputs{describing({"Input Shapes"}), describing({"Input Data Types"}),
                       describing({"Input Formats"})};
  TensorColumns outputs{describing({"Output Shapes"}), describing({"Output Data Types"}),
                        describing({"Output Formats"})};
};

struct ColumnRun {
  std::size_t first, last;
};

std::vector<ColumnRun> runs_of(std::vector<std::size_t> columns) {
  std::erase(columns, kNoColumn);
  std::ranges::sort(columns);
  std::vector<ColumnRun> runs;
  for (const std::size_t column : columns) {
    if (runs.empty() || runs.back().last + 1 != column) runs.push_back({column, column});
    runs.back().last = column;
  }
  return runs;
}

// The vendor's spelling, whatever happened to the letter case and to blanks.
std::string counter_name(std::string_view header) {
  std::string name = to_lower(header);
  if (const std::size_t gap = name.find(" ("); gap != std::string::npos) name.erase(gap, 1);
  std::ranges::replace(name, ' ', '_');
  for (const std::string_view unit : {"(GB/s)", "(KB)"}) {
    if (name.ends_with(to_lower(unit))) name.replace(name.size() - unit.size(), unit.size(), unit);
  }
  const bool has_mixed_case = header != to_lower(header) && header.front() >= 'a' && !contains(header, " ");
  return has_mixed_case ? std::string(header) : name;
}

struct Piece {
  std::vector<Op> ops;
  std::vector<Nanos> waits;
  // A row for each operator.
  std::vector<double> counters;
  StringPool strings;
  std::vector<OpInfo> infos;
  // The describing cells as the file spells them. Id n stands for `infos[n - 1]`.
  StringPool spellings;
  std::string spelling;
  std::size_t unreadable_counters = 0;
  std::string first_unreadable;
};

// Under "cube_utilization(%)", "90%" is 90. "9000%" is a format put on what already was a percentage.
std::optional<double> in_percent(double share) {
  constexpr double kLargestShare = 2;
  constexpr double kPrecision = 1e9;
  if (share > kLargestShare) return std::nullopt;
  return std::round(share * 100 * kPrecision) / kPrecision;
}

double read_counter(const CsvFile& file, const CsvRow& row, std::size_t column, Piece& piece) {
  constexpr std::size_t kLongestQuote = 40;
  auto value = row.real(column);
  if (value && file.names()[column].ends_with("%)") && row.text(column).ends_with('%'))
    value = in_percent(*value);
  if (!value && !row.is_missing(column) && piece.unreadable_counters++ == 0) {
    piece.first_unreadable =
        fmt::format("\"{:.{}}\" under {}", row.text(column), kLongestQuote, file.names()[column]);
  }
  return value.value_or(kUnknown);
}

OpInfo describe(const CsvRow& row, const Columns& at, StringPool& strings) {
  const auto field = [&](std::size_t column) { return intern_field(strings, row.text(column)); };
  const auto count = [&](std::size_t column) { return to_optional_id(row.integer(column)).value_or(0); };
  const auto tensors = [&](const TensorColumns& side) {
    return TensorList{field(side.shapes), field(side.types), field(side.formats)};
  };
  return {.name = strings.intern(row.text(at.name)),
          .type = field(at.type),
          .core = intern_core(strings, row.text(at.core), row.text(at.name)),
          .state = field(at.state),
          .hf32 = field(at.hf32),
          .blocks = count(at.blocks),
          .mix_blocks = count(at.mix_blocks),
          .inputs = tensors(at.inputs),
          .outputs = tensors(at.outputs)};
}

// The counters stay in the pieces that they were read into, which saves copying the bulk of a profile.
struct CounterStore {
  std::size_t width = 0;
  std::vector<std::size_t> first_ops;
  std::vector<std::vector<double>> pieces;

  double value(std::size_t op, std::size_t counter) const {
    const std::size_t piece = std::ranges::upper_bound(first_ops, op) - first_ops.begin() - 1;
    return pieces[piece][(op - first_ops[piece]) * width + counter];
  }
};

class KernelReader {
 public:
  KernelReader(const ReadOptions& options, Profile& profile) : options_(options), profile_(profile) {}

  void read(const fs::path& path) {
    const CsvFile file(path, {"Duration(us)", "Task Duration(us)"});
    const Columns at(file);
    if (pieces_.empty()) choose_counters(at);
    profile_.has_contexts = at.context != kNoColumn;
    std::vector<std::size_t> counter_columns;
    counter_columns.reserve(counter_names_.size());
    for (const std::string& name : counter_names_) counter_columns.push_back(file.find({name}));
    const std::vector<ColumnRun> runs = runs_of(at.descriptive);

    const auto take = [&](Piece& piece, const CsvRow& row) {
      const auto start = row.microseconds(at.start);
      const auto duration = row.microseconds(at.duration);
      if (!is_possible_span(start, duration)) return false;
      piece.spelling.clear();
      for (const ColumnRun& run : runs) piece.spelling.append(row.raw(run.first, run.last)).push_back('\n');
      const auto info = static_cast<std::uint32_t>(piece.spellings.intern(piece.spelling)) - 1;
      if (info == piece.infos.size()) piece.infos.push_back(describe(row, at, piece.strings));
      const auto id = [&](std::size_t column) { return to_id(row.integer(column)); };
      piece.ops.push_back({*start, *duration, info, to_optional_id(row.integer(at.device)).value_or(0),
                           id(at.model), id(at.stream), id(at.task), id(at.context), id(at.step)});
      if (*start % kRoundingStep == 0 && !row.raw(at.start).ends_with('\t'))
        piece.waits.push_back(row.microseconds(at.wait).value_or(0));
      for (const std::size_t column : counter_columns)
        piece.counters.push_back(read_counter(file, row, column, piece));
      return true;
    };
    Loss unreadable{.kind = "unreadable_counter",
                    .count = 0,
                    .unit = "cell",
                    .file = path,
                    .affects = "those operators' counters"};
    for (Piece& piece : file.read_pieces<Piece>(profile_.losses, "the operators and all totals", take)) {
      if (unreadable.count == 0)
        unreadable.detail = "no number, and taken as N/A; the first is " + piece.first_unreadable;
      unreadable.count += piece.unreadable_counters;
      piece.spellings = StringPool();
      pieces_.push_back(std::move(piece));
    }
    profile_.losses.add(std::move(unreadable));
  }

  void finish(const fs::path& path) {
    const auto store = std::make_shared<CounterStore>(CounterStore{counter_names_.size()});
    std::vector<std::vector<std::uint32_t>> info_indices;
    std::vector<Nanos> waits;
    std::size_t op_count = 0;
    for (Piece& piece : pieces_) {
      info_indices.push_back(merge_infos(piece));
      store->first_ops.push_back(op_count);
      store->pieces.push_back(std::move(piece.counters));
      waits.insert(waits.end(), piece.waits.begin(), piece.waits.end());
      op_count += piece.ops.size();
    }
    profile_.ops.reserve(op_count);
    for (std::size_t index = 0; index < pieces_.size(); ++index) {
      for (Op op : std::exchange(pieces_[index].ops, {})) {
        op.info = info_indices[index][op.info];
        profile_.ops.push_back(op);
      }
    }
    for (std::size_t index = 0; index < counter_names_.size(); ++index) {
      profile_.counters.push_back(exported_counter(
          counter_names_[index], [store, index](std::size_t op) { return store->value(op, index); }));
    }
    if (waits.size() == op_count) mend_rounded_starts(waits, path);
  }

 private:
  // A spreadsheet keeps 15 digits, which of today's epoch microseconds are the tens.
  static constexpr Nanos kRoundingStep = 10'000;

  void choose_counters(const Columns& at) {
    counter_names_.clear();
    for (std::size_t column = 0; column < at.file.names().size(); ++column) {
      const std::string& header = at.file.names()[column];
      if (std::ranges::count(at.known, column) != 0 || !contains(counter_name(header), "_")) continue;
      std::string name = counter_name(header);
      if (options_.wants_counter(name)) counter_names_.push_back(std::move(name));
    }
  }

  std::vector<std::uint32_t> merge_infos(Piece& piece) {
    const std::vector<StringId> ids = profile_.strings.absorb(std::exchange(piece.strings, StringPool()));
    std::vector<std::uint32_t> indices;
    indices.reserve(piece.infos.size());
    for (OpInfo info : piece.infos) {
      for (StringId* id : {&info.name, &info.type, &info.core, &info.state, &info.hf32, &info.inputs.shapes,
                           &info.inputs.types, &info.inputs.formats, &info.outputs.shapes,
                           &info.outputs.types, &info.outputs.formats}) {
        *id = ids[static_cast<std::size_t>(*id)];
      }
      indices.push_back(index_of_(info));
    }
    return indices;
  }

  // Round starts may be true ones. Rounded ones make a stream's operators overlap, or disagree with the
  // waits.
  bool starts_are_contradicted(const std::vector<Nanos>& waits) const {
    constexpr Nanos kWaitTolerance = 1000;
    const std::vector<Op>& ops = profile_.ops;
    for (std::size_t index = 1; index < ops.size(); ++index) {
      const Nanos gap = ops[index].start - ops[index - 1].end();
      if (ops[index].start == ops[index - 1].start ||
          (gap < 0 && ops[index].stream != kNone && ops[index].stream == ops[index - 1].stream))
        return true;
      if (waits[index] > 0 && std::abs(std::max<Nanos>(gap, 0) - waits[index]) > kWaitTolerance) return true;
    }
    return false;
  }

  // Every start is a multiple of `kRoundingStep`, and `waits` has each row's wait.
  void mend_rounded_starts(const std::vector<Nanos>& waits, const fs::path& path) {
    constexpr Nanos kSmallestRoundedTime = 1'000'000'000'000'000'000;
    constexpr Nanos kUselessStep = 1'000'000;
    std::vector<Op>& ops = profile_.ops;
    if (ops.empty() || ops.front().start < kSmallestRoundedTime || !starts_are_contradicted(waits)) return;
    const bool is_useless =
        std::ranges::all_of(ops, [](const Op& op) { return op.start % kUselessStep == 0; });
    for (std::size_t index = 1; is_useless && index < ops.size(); ++index) {
      const Nanos wait = std::clamp<Nanos>(waits[index], 0, kLongestDuration);
      ops[index].start = std::min(ops[index - 1].end() + wait, kLatestTime);
    }
    profile_.losses.add(
        {.kind = "rounded_timestamps",
         .count = ops.size(),
         .unit = "row",
         .file = path,
         .detail =
             fmt::format("the start times lost their last digits, as when a spreadsheet saves them, and {}; "
                         "use the file that the profiler wrote",
                         is_useless ? "were rebuilt from the durations and waits" : "are good to 10 us"),
         .affects = "overlap and idle time"});
  }

  const ReadOptions& options_;
  Profile& profile_;
  std::vector<std::string> counter_names_;
  std::vector<Piece> pieces_;
  OpInfoIndex index_of_{profile_};
};

}  // namespace

void read_kernel_csv(const std::vector<fs::path>& parts, const ReadOptions& options, Profile& profile) {
  KernelReader reader(options, profile);
  for (const fs::path& part : parts) reader.read(part);
  reader.finish(parts.front());
}

}  // namespace npuscope::profile::text
