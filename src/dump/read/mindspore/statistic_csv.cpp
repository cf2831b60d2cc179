#include "dump/read/mindspore/statistic_csv.h"

#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "io/csv_reader.h"

namespace npuscope::dump::mindspore {

namespace {

// Until 2.4, the mean of a tensor of this many elements or more was that of its first chunk.
constexpr std::int64_t kFewestWithWrongMean = 20'000;
constexpr std::string_view kFirstWithRightMean = "2.4";

struct Columns {
  explicit Columns(const CsvFile& file) : csv(file) {}

  const CsvFile& csv;
  std::size_t op_type = csv.require({"Op Type"});
  std::size_t op_name = csv.require({"Op Name"});
  std::size_t task = csv.find({"Task ID"});
  std::size_t stream = csv.find({"Stream ID"});
  std::size_t timestamp = csv.find({"Timestamp"});
  std::size_t role = csv.require({"IO", "Input/Output"});
  std::size_t slot = csv.require({"Slot", "Index"});
  std::size_t dtype = csv.find({"Data Type"});
  std::size_t shape = csv.require({"Shape"});
  std::size_t max = csv.find({"Max Value"});
  std::size_t min = csv.find({"Min Value"});
  std::size_t mean = csv.find({"Avg Value"});
  std::size_t norm = csv.find({"L2Norm Value"});
  std::size_t zeros = csv.find({"Zero Count"});
  std::size_t negatives = csv.find({"Negative Zero Count"});
  std::size_t positives = csv.find({"Positive Zero Count"});
  std::size_t nans = csv.find({"NaN Count"});
  std::size_t negative_infinities = csv.find({"Negative Inf Count"});
  std::size_t positive_infinities = csv.find({"Positive Inf Count"});
  std::size_t checksum = csv.find({"MD5", "SHA1"});
};

// "(2,3)", "[2,3]", "()" or "(2,)".
std::optional<Shape> parse_shape(std::string_view text) {
  if (text.size() < 2 || text.find_first_of("([") != 0) return std::nullopt;
  Shape shape;
  for (const std::string_view field : split(text.substr(1, text.size() - 2), ',')) {
    if (trim(field).empty()) continue;
    const auto size = parse_number<std::int64_t>(trim(field));
    if (!size) return std::nullopt;
    shape.push_back(*size);
  }
  return shape;
}

// Until 2.2 the statistics were of the finite elements alone, and the counts tell of the others.
void include_non_finite(Statistics& statistics, const Details& counts) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const bool has_positive = counts.positive_infinities > 0U;
  const bool has_negative = counts.negative_infinities > 0U;
  if (has_positive) statistics.max = statistics.mean = kInfinity;
  if (has_negative) statistics.min = statistics.mean = -kInfinity;
  if (has_positive && has_negative) statistics.mean = kNan;
  if (counts.nans > 0U) statistics = {kNan, kNan, kNan, kNan};
}

RecordedStatistics read_statistics(const CsvRow& row, const Columns& columns) {
  const auto number = [&](std::size_t column) {
    const auto value = row.real(column);
    return value ? Number(*value) : Number();
  };
  const auto count = [&](std::size_t column) -> std::optional<std::uint64_t> {
    const auto value = row.integer(column);
    return value >= 0 ? value : std::nullopt;
  };
  RecordedStatistics recorded{
      .statistics = {number(columns.max), number(columns.min), number(columns.mean), number(columns.norm)},
      .details = {.nans = count(columns.nans),
                  .positive_infinities = count(columns.positive_infinities),
                  .negative_infinities = count(columns.negative_infinities),
                  .zeros = count(columns.zeros),
                  .negatives = count(columns.negatives),
                  .positives = count(columns.positives)},
      .checksum = std::string(row.text(columns.checksum))};
  include_non_finite(recorded.statistics, recorded.details);
  return recorded;
}

CsvFile open_csv(const std::filesystem::path& file) { return {file, {"Op Name"}}; }

}  // namespace

bool is_statistic_csv(const std::filesystem::path& file) {
  if (to_lower(file.extension().string()) != ".csv") return false;
  try {
    return open_csv(file).find({"IO", "Input/Output"}) != kNoColumn;
  } catch (const Error&) {
    return file.filename() == kStatisticFile;
  }
}

std::vector<StoredTensor> read_statistic_csv(const std::filesystem::path& file, std::string_view version,
                                             StringPool& texts, Losses& losses) {
  const CsvFile csv = open_csv(file);
  const Columns columns(csv);
  const bool has_wrong_means = !version.empty() && natural_less(version, kFirstWithRightMean);
  std::vector<StoredTensor> tensors;
  csv.for_each_row(losses, "the statistics of those tensors", [&](const CsvRow& row) {
    const auto kept = [&](std::size_t column) { return texts[texts.intern(row.text(column))]; };
    const std::string role = to_lower(row.text(columns.role));
    const auto slot = row.integer(columns.slot);
    auto shape = parse_shape(row.text(columns.shape));
    if ((role != "input" && role != "output") || !(slot >= 0) || !shape || row.is_missing(columns.op_name)) {
      return false;
    }
    StoredTensor& tensor = tensors.emplace_back();
    tensor.name = {
        .launch = {.op_type = kept(columns.op_type),
                   .op_name = kept(columns.op_name),
                   .task = static_cast<std::uint32_t>(row.integer(columns.task).value_or(0)),
                   .stream = row.integer(columns.stream),
                   .timestamp = static_cast<std::uint64_t>(row.integer(columns.timestamp).value_or(0))},
        .role = role == "input" ? Role::input : Role::output,
        .slot = static_cast<std::uint32_t>(*slot),
        .dtype = kept(columns.dtype)};
    tensor.shape = *std::move(shape);
    tensor.recorded = std::make_unique<RecordedStatistics>(read_statistics(row, columns));
    Number& mean = tensor.recorded->statistics.mean;
    if (has_wrong_means && element_count(tensor.shape) >= kFewestWithWrongMean &&
        std::isfinite(to_real(mean).value_or(0))) {
      mean = Number();
    }
    return true;
  });
  return tensors;
}

}  // namespace npuscope::dump::mindspore
