#include "profile/read/text/side_csv.h"

#include <cmath>

#include "base/byte_units.h"
#include "io/csv_reader.h"
#include "profile/read/finish.h"

namespace npuscope::profile::text {

namespace {

namespace fs = std::filesystem;

// A column of sizes. The framework's files count in MB where msprof's count in KB; both are binary.
class SizeColumn {
 public:
  SizeColumn(const CsvFile& file, const std::string& name) : column_(file.find({name + "(MB)"})) {
    if (column_ != kNoColumn) return;
    column_ = file.find({name + "(KB)"});
    unit_ = kKibibyte;
  }

  std::optional<std::int64_t> bytes(const CsvRow& row) const {
    const auto size = row.real(column_);
    if (!size || !(std::abs(*size * unit_) <= kMostBytes)) return std::nullopt;
    return std::llround(*size * unit_);
  }

 private:
  std::size_t column_;
  double unit_ = kMebibyte;
};

// Host memory is recorded in the same files.
bool is_on_host(const CsvRow& row, std::size_t device_column) {
  return row.raw(device_column).starts_with("CPU");
}

// Reads rows in parallel. `parse(row, strings, rows)` appends to `rows`, with text in the member `text`.
template <class Row, class Parse>
void append_rows(const CsvFile& file, Profile& profile, std::vector<Row>& rows, StringId Row::* text,
                 Parse parse) {
  struct Piece {
    StringPool strings;
    std::vector<Row> rows;
  };
  const auto take = [&](Piece& piece, const CsvRow& row) { return parse(row, piece.strings, piece.rows); };
  for (Piece& piece : file.read_pieces<Piece>(profile.losses, "memory", take)) {
    const std::vector<StringId> ids = profile.strings.absorb(piece.strings);
    for (Row& row : piece.rows) row.*text = ids[static_cast<std::size_t>(row.*text)];
    rows.insert(rows.end(), piece.rows.begin(), piece.rows.end());
  }
}

}  // namespace

void read_step_times(const fs::path& path, Profile& profile) {
  const CsvFile file(path, {"Computing"});
  const std::size_t step = file.find({"Step", "Step Id"});
  const std::size_t device = file.find({"Device_id"});
  const std::size_t preparing = file.find({"Preparing"});
  const std::pair<Nanos StepTime::*, std::size_t> columns[] = {
      {&StepTime::computing, file.require({"Computing"})},
      {&StepTime::communication, file.require({"Communication"})},
      {&StepTime::exposed_communication, file.require({"Communication(Not Overlapped)"})},
      {&StepTime::free, file.require({"Free"})},
      {&StepTime::receiving, file.require({"Bubble"})},
      {&StepTime::stage, file.require({"Stage"})}};
  file.for_each_row(profile.losses, "step times", [&](const CsvRow& row) {
    StepTime time{to_optional_id(row.integer(step)), to_optional_id(row.integer(device)).value_or(0)};
    for (const auto& [member, column] : columns) {
      const auto duration = row.microseconds(column);
      if (!duration || std::abs(*duration) > kLongestDuration) return false;
      time.*member = *duration;
    }
    time.preparing = row.microseconds(preparing);
    profile.step_times.push_back(time);
    return true;
  });
}

void read_allocations(const fs::path& path, Profile& profile) {
  const CsvFile file(path, {"Allocation Time(us)"});
  const std::size_t name = file.require({"Name"});
  const std::size_t allocated_at = file.require({"Allocation Time(us)"});
  const std::size_t released_at = file.find({"Release Time(us)"});
  const std::size_t device = file.find({"Device Type", "Device"});
  const SizeColumn size(file, "Size");
  const SizeColumn allocated(file, "Allocation Total Allocated");
  const SizeColumn reserved(file, "Allocation Total Reserved");
  const auto parse = [&](const CsvRow& row, StringPool& strings, std::vector<Allocation>& rows) {
    const auto bytes = size.bytes(row);
    if (!bytes || is_on_host(row, device)) return bytes.has_value();
    rows.push_back({row.microseconds(allocated_at), row.microseconds(released_at), *bytes,
                    allocated.bytes(row).value_or(0), reserved.bytes(row).value_or(0),
                    intern_field(strings, row.text(name))});
    return true;
  };
  append_rows(file, profile, profile.allocations, &Allocation::name, parse);
}

void read_memory_samples(const fs::path& path, Profile& profile) {
  const CsvFile file(path, {"Component"});
  const std::size_t component = file.require({"Component"});
  const std::size_t timestamp = file.require({"Timestamp(us)"});
  const std::size_t device = file.find({"Device Type", "Device"});
  const SizeColumn allocated(file, "Total Allocated");
  const SizeColumn reserved(file, "Total Reserved");
  const auto parse = [&](const CsvRow& row, StringPool& strings, std::vector<MemorySample>& rows) {
    const auto time = row.microseconds(timestamp);
    if (!time || is_on_host(row, device)) return time.has_value();
    rows.push_back({*time, allocated.bytes(row).value_or(0), reserved.bytes(row).value_or(0),
                    intern_field(strings, row.text(component))});
    return true;
  };
  append_rows(file, profile, profile.memory_samples, &MemorySample::component, parse);
}

void read_call_totals(const fs::path& path, Profile& profile) {
  const CsvFile file(path, {"API Name"});
  const std::size_t name = file.require({"API Name"});
  const std::size_t level = file.find({"Level"});
  const std::size_t count = file.require({"Count"});
  const std::size_t total = file.require({"Time(us)"});
  const std::size_t longest = file.find({"Max(us)"});
  file.for_each_row(profile.losses, "host calls", [&](const CsvRow& row) {
    const auto calls = to_optional_id(row.integer(count));
    const auto time = row.microseconds(total);
    if (!calls || !is_possible_span(0, time)) return false;
    profile.call_totals.push_back({profile.strings.intern(row.text(name)),
                                   intern_field(profile.strings, row.text(level)), *calls, *time,
                                   row.microseconds(longest).value_or(0)});
    return true;
  });
}

}  // namespace npuscope::profile::text
