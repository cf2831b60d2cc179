#include "api/export.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "api/export_files.h"
#include "base/error.h"
#include "base/text.h"

namespace npuscope::api {

namespace {

namespace fs = std::filesystem;
using profile::RankSource;

struct RankResult {
  std::uint32_t rank = 0;
  std::string path;
  std::string_view status = "failed";
  std::vector<ExportedFile> files;
  std::vector<std::string> notes;
};

std::optional<std::uint32_t> as_id(std::optional<std::int64_t> number, std::string_view option) {
  if (number && (*number < 0 || *number > profile::kNone))
    throw usage_error(fmt::format("{} {} is no id", option, *number));
  return number ? std::optional<std::uint32_t>(*number) : std::nullopt;
}

profile::ReadOptions read_options(const ExportOptions& options, const std::vector<RankSource>& sources) {
  profile::ReadOptions read =
      export_needs(options, std::ranges::count(sources, "capture", &RankSource::kind) > 0);
  read.model_id = as_id(options.model_id, "--model-id");
  read.iteration_id =
      as_id(options.iteration_id ? options.iteration_id : options.profiles.step, "--iteration-id");
  return read;
}

// Several captures of one rank are told apart by a number.
std::vector<fs::path> folders_of(const std::vector<RankSource>& sources, const fs::path& output) {
  if (sources.size() == 1) return {output};
  std::vector<fs::path> folders;
  std::map<std::uint32_t, int> seen;
  for (const RankSource& source : sources) {
    const int count = ++seen[*source.rank];
    folders.push_back(output /
                      fmt::format("rank_{}{}", *source.rank, count == 1 ? "" : fmt::format("_{}", count)));
  }
  return folders;
}

// Tables that were exported before are input too, and ours have the same names.
void check_source(const RankSource& source, const fs::path& folder, const profile::ReadOptions& read) {
  if (source.kind == "capture") return;
  if (read.model_id || read.iteration_id) {
    throw usage_error(
        fmt::format("{}: only a raw capture can be cut to a step or an iteration", source.path.native()));
  }
  const fs::path input =
      fs::canonical(fs::is_directory(source.path) ? source.path : fs::absolute(source.path).parent_path());
  const fs::path output = fs::weakly_canonical(fs::absolute(folder / "")).parent_path();
  const bool is_vendor_folder =
      output.filename() == "ASCEND_PROFILER_OUTPUT" || output.filename() == "mindstudio_profiler_output";
  if (fs::exists(output) &&
      (fs::equivalent(output, input) || (is_vendor_folder && fs::equivalent(output.parent_path(), input)))) {
    throw usage_error(fmt::format("{}: holds the input, which would be overwritten; choose another folder",
                                  folder.native()));
  }
}

void write_rank(profile::Profile& profile, const ExportOptions& options, const fs::path& folder,
                OutputSet& outputs, RankResult& result) {
  result.notes = profile.notes;
  if (profile.level == 0 && options.format != "db" && is_chosen(options, "op_statistic")) {
    result.notes.emplace_back(
        "Level 0 records no operator types, so there is no op_statistic. Profile at level 1 for it.");
  }
  const bool is_whole = profile.losses.empty();
  result.files = export_rank(std::move(profile), options, folder, outputs);
  result.status = is_whole ? "whole" : "partial";
}

Table status_table(std::vector<RankResult> results) {
  return TableOf<RankResult>("ranks", "How each rank fared", std::move(results))
      .add({"rank", "The rank"}, &RankResult::rank)
      .add({"status", "whole, partial (see the losses) or failed"}, &RankResult::status)
      .add({"path", "Its profile"}, &RankResult::path)
      .table();
}

}  // namespace

Answer export_tables(const ExportOptions& options) {
  if (options.format != "csv" && options.format != "json" && options.format != "xlsx" &&
      options.format != "db") {
    throw usage_error(fmt::format("there is no format {}; choose csv, json, xlsx or db", options.format));
  }
  if (options.format == "db" && !options.tables.empty())
    throw usage_error("a database has the vendor's own tables, all of them; leave out --tables");
  const std::vector<RankSource> sources = choose_ranks(options.profiles, profile::Prefer::raw);
  const profile::ReadOptions read = read_options(options, sources);
  const std::vector<fs::path> folders = folders_of(sources, options.output);
  for (std::size_t index = 0; index < sources.size(); ++index)
    check_source(sources[index], folders[index], read);

  Answer answer;
  OutputSet outputs;
  std::vector<RankResult> results;
  results.reserve(sources.size());
  for (const RankSource& source : sources) results.push_back({*source.rank, source.path});
  for_each_profile(sources, read, std::nullopt, answer.losses,
                   [&](std::size_t index, profile::Profile& profile) {
                     write_rank(profile, options, folders[index], outputs, results[index]);
                   });
  outputs.commit();

  std::vector<ExportedFile> files;
  std::vector<std::string> notes;
  for (RankResult& result : results) {
    std::ranges::move(result.files, std::back_inserter(files));
    for (std::string& note : result.notes) {
      if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
    }
  }
  answer.say(fmt::format("Wrote {} to {}",
                         counted(files.size(), options.format == "db" ? "database" : "table"),
                         options.output.native()));
  const Table table = TableOf<ExportedFile>("files", "The files that were written", std::move(files))
                          .add({"rank", "The rank"}, &ExportedFile::rank)
                          .add({"table", "The table"}, &ExportedFile::table)
                          .add({"rows", "Its rows"}, &ExportedFile::rows)
                          .add({"path", "Its file"}, &ExportedFile::path)
                          .table();
  constexpr std::size_t kFilesShown = 30;
  if (table.row_count() > 0) answer.show(table.head(kFilesShown, {"rows", "path"}));
  for (const std::string& note : notes) answer.say(note, Tone::warning);
  const Table ranks = status_table(std::move(results));
  if (sources.size() > 1 && !answer.losses.empty()) answer.show(ranks);
  answer.facts.set("files", table).set("ranks", ranks).set("notes", notes);
  return answer;
}

}  // namespace npuscope::api
