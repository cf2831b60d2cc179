#include "api/info.h"

#include "api/dump_info.h"
#include "api/graph_dump_info.h"
#include "api/profile_info.h"
#include "api/profile_summary.h"
#include "base/error.h"

namespace npuscope::api {

namespace {

Answer answer_by_kind(const ProfileChoice& input, Answer (*of_profile)(const ProfileChoice&),
                      std::optional<Answer> (*of_dump)(const std::filesystem::path&)) {
  if (!profile::find_ranks(input.path).empty()) return of_profile(input);
  if (auto answer = graph_dump_info(input.path)) return std::move(*answer);
  if (auto answer = of_dump(input.path)) return std::move(*answer);
  throw input_error(
      input.path,
      "is no capture, profile or dump, and has none in the folders below it. Give a PROF_* or "
      "*_ascend_pt folder, a profiler's CSV file, database or trace, or an msprobe or MindSpore dump");
}

}  // namespace

Answer info(const InfoOptions& options) { return answer_by_kind(options.input, profile_info, dump_info); }

Answer summary(const InfoOptions& options) {
  return answer_by_kind(options.input, profile_summary, dump_summary);
}

}  // namespace npuscope::api
