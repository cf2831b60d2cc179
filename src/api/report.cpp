#include "api/report.h"

#include <fmt/core.h>

#include "api/info.h"
#include "api/rank_steps.h"
#include "api/report_draft.h"
#include "base/error.h"
#include "base/text.h"
#include "dump/read/units.h"
#include "io/output.h"

namespace npuscope::api {

namespace {

namespace fs = std::filesystem;

bool is_made_up(const fs::path& path) {
  std::error_code unused;
  for (fs::path folder = fs::canonical(path, unused); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (fs::exists(folder / kMadeUpFile, unused)) return true;
  }
  return false;
}

bool is_profile(const fs::path& path) {
  if (!profile::find_ranks(path).empty()) return true;
  // `info` knows a lone graph too, and otherwise says what is wrong with the path.
  if (dump::find_units(path).empty()) info({{path}});
  return false;
}

void check_output(const ReportOptions& options) {
  const std::string extension = to_lower(options.output.extension().native());
  if (extension != ".html" && extension != ".htm")
    throw usage_error(fmt::format("{}: a report is a web page; give -o a name that ends in .html",
                                  options.output.native()));
  require_outside(options.output, options.input.path);
  require_outside(options.output, options.other);
}

// Returns the kind of report.
std::string_view draft_by_kind(const ReportOptions& options, ReportDraft& draft) {
  const bool of_profiles = is_profile(options.input.path);
  const bool is_pair = !options.other.empty();
  if (is_pair && is_profile(options.other) != of_profiles) {
    throw usage_error(fmt::format("one of {} and {} is a profile and the other a dump; give two of a kind",
                                  options.input.path.native(), options.other.native()));
  }
  if ((is_pair || !of_profiles) && (options.devices || options.global_batch || options.memory_gb))
    throw usage_error("--devices, --global-batch and --memory-gb ask for a plan, which needs one profile");
  if (of_profiles) {
    (is_pair ? draft_profile_pair : draft_profile)(options, draft);
    return is_pair ? "profiles" : "profile";
  }
  (is_pair ? draft_dump_pair : draft_dump)(options, draft);
  return is_pair ? "dumps" : "dump";
}

}  // namespace

Answer report(const ReportOptions& options) {
  check_output(options);
  ReportDraft draft;
  const std::string_view kind = draft_by_kind(options, draft);
  const bool made_up = is_made_up(options.input.path) || is_made_up(options.other);
  draft.page.attach("manifest", draft.manifest.set("kind", kind)
                                    .set("path", options.input.path.native())
                                    .set("other", options.other.native())
                                    .set("made_up", made_up)
                                    .set("notes", draft.notes)
                                    .set("losses", draft.answer.losses.table()));
  const std::string html = draft.page.html();
  OutputSet outputs;
  write_file(outputs, options.output, html);
  outputs.commit();

  Answer answer = std::move(draft.answer);
  answer.facts.set("kind", kind)
      .set("output", options.output.native())
      .set("bytes", html.size())
      .set("made_up", made_up)
      .set("notes", draft.notes);
  for (const std::string& note : draft.notes) answer.say(note, Tone::quiet);
  answer.say(fmt::format("Wrote {}; open it in a browser.", options.output.native()), Tone::good);
  return answer;
}

}  // namespace npuscope::api
