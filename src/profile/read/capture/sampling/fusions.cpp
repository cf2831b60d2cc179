#include <algorithm>
#include <array>

#include "base/text.h"
#include "profile/read/capture/sampling/sample_table.h"
#include "profile/read/capture/sampling/sampling.h"

namespace npuscope::profile::capture {

void read_fusions(const Sampling& sampling) {
  constexpr std::string_view kSeries = "additional.fusion_op_info";
  const auto& host = sampling.sides.host;
  if (!host || std::ranges::count(host->series, kSeries, &Series::name) == 0) return;
  const Profile& profile = sampling.profile;
  std::vector<Call> model_calls;
  std::ranges::copy_if(profile.calls, std::back_inserter(model_calls),
                       [](const Call& call) { return call.level == kModelLevel; });
  const auto model_at = [&](std::uint32_t thread, Nanos time) -> std::optional<std::uint32_t> {
    const auto after =
        std::ranges::upper_bound(model_calls, std::pair(thread, time), {},
                                 [](const Call& call) { return std::pair(call.thread, call.start); });
    if (after == model_calls.begin() || after[-1].thread != thread || after[-1].end() < time)
      return std::nullopt;
    return parse_number<std::uint32_t>(profile.strings[after[-1].item]);
  };

  SampleTable table("fusion_op", "The operators that the graph engine fused",
                    {{"Model Name", "The graph model"},
                     {"Model ID", "Its id"},
                     {"Fusion Op", "The fused operator"},
                     {"Original Ops", "What it replaces, joined by semicolons"},
                     measure("Memory Input(KB)", "Its inputs", "KiB"),
                     measure("Memory Output(KB)", "Its outputs", "KiB"),
                     measure("Memory Weight(KB)", "Its weights", "KiB"),
                     measure("Memory Workspace(KB)", "Its workspace", "KiB"),
                     measure("Memory Total(KB)", "All of those", "KiB"),
                     {"Timestamp(us)", "When the host reported it"}});
  sampling.read<256>(*host, kSeries, kHostFraming<256>, "fusion_op", [&](Record<256> record) {
    const auto time = host->clock.checked_time(record.get<std::uint64_t, 16>());
    const auto count = record.get<std::uint32_t, 32>();
    const auto hashes = record.get<std::array<std::uint64_t, 8>, 76>();
    if (!time || count > hashes.size()) return false;
    const auto name_of = [&](std::uint64_t hash) { return profile.strings[sampling.names->of_hash(hash)]; };
    std::string originals;
    for (const std::uint64_t hash : std::span(hashes).first(count))
      originals.append(originals.empty() ? "" : ";").append(name_of(hash));
    const auto model = model_at(record.get<std::uint32_t, 8>(), *time);
    const auto named = std::ranges::find(profile.models, model, &Model::id);
    const auto bytes = record.get<std::array<std::uint64_t, 5>, 36>();
    table.add(std::nullopt, profile.strings.get(named == profile.models.end() ? StringId::none : named->name),
              model, name_of(record.get<std::uint64_t, 24>()), originals, in_kb(bytes[0]), in_kb(bytes[1]),
              in_kb(bytes[2]), in_kb(bytes[3]), in_kb(bytes[4]), Timestamp{*time});
    return true;
  });
  table.finish(sampling.profile.side_tables);
}

}  // namespace npuscope::profile::capture
