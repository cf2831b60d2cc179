#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "api/report.h"
#include "report/page.h"

namespace npuscope::api {

// A report while its parts are gathered.
class ReportDraft {
 public:
  report::Page page;
  // What the page needs before it unpacks any other part.
  Value manifest;
  // What was aggregated or left out.
  std::vector<std::string> notes;
  // The report's own: the commands' conclusions, their losses, and whether any is a finding.
  Answer answer;

  // Attaches a command's facts and conclusion under its name.
  void add(const std::string& command, const Answer& part);
  // Several commands read one input, and meet the same losses.
  void add_losses(const Losses& losses);
  // Runs `work`. If the input does not lend itself to it, notes why `subject` is missing.
  void attempt(std::string_view subject, const std::function<void()>& work);

 private:
  std::set<std::string> known_losses_;
};

void draft_profile(const ReportOptions& options, ReportDraft& draft);
void draft_profile_pair(const ReportOptions& options, ReportDraft& draft);
void draft_dump(const ReportOptions& options, ReportDraft& draft);
void draft_dump_pair(const ReportOptions& options, ReportDraft& draft);

}  // namespace npuscope::api
