#include "profile/read/lone_file.h"

#include "base/error.h"
#include "base/text.h"
#include "io/csv_reader.h"
#include "io/gzip_reader.h"
#include "io/sqlite.h"

namespace npuscope::profile {

namespace {

namespace fs = std::filesystem;

constexpr std::size_t kHeadBytes = 64 << 10;

bool is_trace(std::string_view head) {
  if (head.starts_with('[')) return contains(head, R"("ph")") && contains(head, R"("pid")");
  return contains(head, R"("traceEvents")") || contains(head, R"("deviceProperties")");
}

std::optional<std::uint32_t> rank_of_trace(std::string_view head) {
  constexpr std::string_view kDigits = "0123456789";
  const std::size_t key = head.find(R"("rank")", head.find(R"("distributedInfo")"));
  const std::size_t start = head.find_first_not_of(": \t\r\n", head.find(':', key));
  if (start == std::string_view::npos) return std::nullopt;
  return parse_number<std::uint32_t>(head.substr(start, head.find_first_not_of(kDigits, start) - start));
}

std::optional<LoneFile> recognise_content(const fs::path& path) {
  std::string bytes;
  GzipReader(path).append(bytes, kHeadBytes);
  const std::string_view head = trim(bytes);
  LoneFile lone;
  if (head.starts_with("SQLite format 3")) {
    const auto database = sqlite::Database::open_to_read(path);
    if (database.has_table("STRING_IDS")) lone.files.database = path;
    if (database.has_table("StepTraceTime") || database.has_table("CommAnalyzerTime")) {
      lone.files.analysis_database = path;
    }
  } else if (is_trace(head) && (head.starts_with('[') || head.starts_with('{'))) {
    lone.files.trace = {path};
    lone.rank = rank_of_trace(head);
  } else if (head.starts_with('{')) {
    if (contains(head, "Communication Time Info")) lone.files.communication = path;
  } else {
    const CsvFile csv(path, {"Start Time(us)", "Task Start Time(us)", "Accelerator Core", "Computing"});
    (csv.find({"Computing"}) == kNoColumn ? lone.files.kernels : lone.files.step_times) = {path};
  }
  return lone.files.has_results() ? std::optional(lone) : std::nullopt;
}

}  // namespace

std::optional<LoneFile> recognise_file(const fs::path& path) {
  try {
    if (std::error_code absent; !fs::is_regular_file(path, absent)) return std::nullopt;
    return recognise_content(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace npuscope::profile
