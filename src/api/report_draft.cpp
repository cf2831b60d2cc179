#include "api/report_draft.h"

#include <fmt/core.h>

#include "base/error.h"

namespace npuscope::api {

namespace {

// Of any one table of a command. The page says how many rows it lacks.
constexpr std::size_t kMostCells = 400'000;

const Line* conclusion_of(const Answer& answer) {
  for (const auto& item : answer.page) {
    const auto* line = std::get_if<Line>(&item);
    if (line != nullptr && !line->text.empty() && line->tone != Tone::quiet) return line;
  }
  return nullptr;
}

}  // namespace

void ReportDraft::add(const std::string& command, const Answer& part) {
  const Line* const conclusion = conclusion_of(part);
  page.attach(command, Value(part.facts).set("conclusion", conclusion == nullptr ? "" : conclusion->text),
              kMostCells);
  if (conclusion != nullptr)
    answer.say(conclusion->text, conclusion->tone == Tone::heading ? Tone::plain : conclusion->tone);
  answer.is_finding = answer.is_finding || part.is_finding;
  add_losses(part.losses);
}

void ReportDraft::add_losses(const Losses& losses) {
  std::set<std::string> keys;
  for (const Loss& loss : losses.entries()) {
    const std::string key =
        fmt::format("{}\n{}\n{}\n{}", loss.kind, loss.file, loss.offset.value_or(0), loss.detail);
    if (!known_losses_.contains(key)) answer.losses.add(loss);
    keys.insert(key);
  }
  known_losses_.merge(keys);
}

void ReportDraft::attempt(std::string_view subject, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input) throw;
    notes.push_back(fmt::format("No {}: {}", subject, error.what()));
  }
}

}  // namespace npuscope::api
