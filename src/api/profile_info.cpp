#include "api/profile_info.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace npuscope::api {

namespace {

using profile::Profile;

struct RankInfo {
  std::uint32_t rank = 0;
  std::string path;
  std::string chip;
  std::vector<std::uint32_t> devices;
  std::optional<int> level;
  std::size_t ops = 0;
  std::size_t tasks = 0;
  std::size_t calls = 0;
  std::size_t steps = 0;
  std::size_t counters = 0;
  Nanos span = 0;
  bool is_whole = false;
  Value::Array models;
  std::vector<std::string> unread_files;
  std::vector<std::string> notes;
};

Nanos device_span(const Profile& profile) {
  Interval span{std::numeric_limits<Nanos>::max(), 0};
  for (const profile::Op& op : profile.ops)
    span = {std::min(span.start, op.start), std::max(span.end, op.end())};
  for (const profile::Task& task : profile.tasks)
    span = {std::min(span.start, task.start), std::max(span.end, task.end())};
  return std::max<Nanos>(0, span.length());
}

void describe_models(const Profile& profile, RankInfo& info) {
  std::map<std::uint32_t, std::uint32_t> iterations;
  for (const profile::Step& step : profile.steps) {
    if (step.model != profile::kNone) iterations[step.model] = std::max(iterations[step.model], step.id);
  }
  for (const auto& [id, count] : iterations) {
    const auto model = std::ranges::find(profile.models, id, &profile::Model::id);
    const auto name = model == profile.models.end() ? std::nullopt : profile.strings.get(model->name);
    info.models.push_back(
        Value().set("rank", info.rank).set("model_id", id).set("name", name).set("iterations", count));
    info.notes.push_back(fmt::format("Graph model {} ({}) ran {}; --model-id and --iteration-id export one.",
                                     id, name.value_or("unnamed"), counted(count, "iteration")));
  }
}

RankInfo describe(const Profile& profile) {
  RankInfo info{.rank = *profile.rank,
                .path = profile.path,
                .level = profile.level,
                .ops = profile.ops.size(),
                .tasks = profile.tasks.size(),
                .calls = profile.calls.size(),
                .steps = profile.step_ids().size(),
                .counters = profile.counters.size(),
                .span = device_span(profile),
                .is_whole = profile.losses.empty(),
                .unread_files = {profile.unread_files.begin(), profile.unread_files.end()},
                .notes = profile.notes};
  for (const profile::Device& device : profile.devices) {
    info.devices.push_back(device.id);
    info.chip = device.chip;
  }
  describe_models(profile, info);
  return info;
}

Table rank_table(std::vector<RankInfo> ranks) {
  return TableOf<RankInfo>("ranks", "What each rank's profile holds", std::move(ranks))
      .add({"rank", "The rank, or a running number if the profile states none"}, &RankInfo::rank)
      .add({"chip", "The kind of device"}, &RankInfo::chip)
      .add({"devices", "The devices' ids"},
           [](const RankInfo& info) { return fmt::format("{}", fmt::join(info.devices, ",")); })
      .add({"level", "The profiling level"}, &RankInfo::level)
      .add({"ops", "Runs of operators"}, &RankInfo::ops)
      .add({"tasks", "Device tasks of any kind"}, &RankInfo::tasks)
      .add({"calls", "Host calls into CANN"}, &RankInfo::calls)
      .add({"steps", "Steps or iterations"}, &RankInfo::steps)
      .add({"counters", "Hardware counter columns"}, &RankInfo::counters)
      .add({"span_ms", "From the first task's start to the last one's end", "ms", 3},
           [](const RankInfo& info) { return to_ms(info.span); })
      .add({"whole", "Nothing was lost"}, &RankInfo::is_whole)
      .add({"path", "Where it is"}, &RankInfo::path)
      .table();
}

}  // namespace

Answer profile_info(const ProfileChoice& choice) {
  constexpr std::size_t kShown = 32;
  Answer answer;
  const auto sources = choose_ranks(choice);
  const auto ranks =
      summarise_ranks(choice, {.communication = true, .memory = true}, answer.losses, describe);
  Value::Array models;
  std::vector<std::string> unread;
  std::vector<std::string> notes;
  for (const RankInfo& rank : ranks) {
    models.insert(models.end(), rank.models.begin(), rank.models.end());
    unread.insert(unread.end(), rank.unread_files.begin(), rank.unread_files.end());
    for (const std::string& note : rank.notes) {
      if (notes.size() < kShown && std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
  }
  const Table table = rank_table(ranks);
  const std::string& kind = sources.front().kind;
  answer.facts.set("kind", kind)
      .set("ranks", table)
      .set("models", models)
      .set("unread_files", unread)
      .set("notes", notes);

  answer.say(fmt::format("{} of {}, {}", kind == "capture" ? "A raw capture" : "An exported profile",
                         counted(sources.size(), "rank"), answer.losses.empty() ? "whole" : "with losses"),
             Tone::heading);
  answer.show(table.head(kShown, {"rank", "chip", "devices", "level", "ops", "tasks", "calls", "steps",
                                  "counters", "span_ms", "whole"}));
  if (ranks.size() > kShown)
    answer.say(fmt::format("  and {} more; --json lists them all", ranks.size() - kShown), Tone::quiet);
  for (const std::string& note : notes) answer.say(note, Tone::warning);
  if (!unread.empty()) answer.say("Not read, because npuscope has no use for their kind yet", Tone::heading);
  for (const std::string& file : std::span(unread).first(std::min(unread.size(), kShown)))
    answer.say("  " + file, Tone::quiet);
  return answer;
}

}  // namespace npuscope::api
