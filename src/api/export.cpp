#include "api/export.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "io/table_file.h"
#include "io/xlsx_writer.h"
#include "profile/analysis/device_work.h"
#include "profile/database/vendor_database.h"
#include "profile/tables/tables.h"

namespace npuscope::api {

namespace {

namespace fs = std::filesystem;
using profile::RankSource;

struct Written {
  std::uint32_t rank = 0;
  std::string table;
  std::size_t rows = 0;
  std::string path;
};

struct RankResult {
  std::vector<Written> files;
  std::vector<std::string> notes;
};

std::optional<std::uint32_t> as_id(std::optional<std::int64_t> number, std::string_view option) {
  if (number && (*number < 0 || *number > profile::kNone))
    throw usage_error(fmt::format("{} {} is no id", option, *number));
  return number ? std::optional<std::uint32_t>(*number) : std::nullopt;
}

bool is_chosen(const ExportOptions& options, std::string_view table) {
  return options.tables.empty() || std::ranges::any_of(options.tables, [&](const std::string& name) {
           return to_lower(trim(name)) == table;
         });
}

profile::ReadOptions read_options(const ExportOptions& options) {
  profile::ReadOptions read{.counters = false};
  read.model_id = as_id(options.model_id, "--model-id");
  read.iteration_id =
      as_id(options.iteration_id ? options.iteration_id : options.profiles.step, "--iteration-id");
  if (options.format == "db") read.host = true;
  for (const profile::TableKind& kind : profile::table_kinds()) {
    if (!is_chosen(options, kind.name)) continue;
    read.counters |= kind.needs.counters;
    read.host |= kind.needs.host;
    read.memory |= kind.needs.memory;
    read.communication |= kind.needs.communication;
  }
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

std::vector<Table> make_tables(const profile::SharedProfile& profile, const ExportOptions& options) {
  std::vector<std::string> names = profile::table_names(*profile);
  for (const std::string& name : options.tables) {
    if (std::ranges::count(names, to_lower(trim(name))) > 0) continue;
    throw usage_error(fmt::format("there is no table {}; choose from {}", name, fmt::join(names, ", ")));
  }
  std::erase_if(names, [&](const std::string& name) { return !is_chosen(options, name); });
  std::vector<Table> tables(names.size(), Table("", "", 0));
  parallel_for(names.size(),
               [&](std::size_t index) { tables[index] = *profile::make_table(profile, names[index]); });
  return tables;
}

RankResult write_rank(const profile::SharedProfile& profile, const ExportOptions& options,
                      const fs::path& folder, OutputSet& outputs) {
  RankResult result{.notes = profile->notes};
  if (profile->level == 0 && is_chosen(options, "op_statistic")) {
    result.notes.emplace_back(
        "Level 0 records no operator types, so there is no op_statistic. Profile at level 1 for it.");
  }
  std::vector<Table> tables = make_tables(profile, options);
  const auto path_of = [&](const Table& table) { return folder / (table.name() + '.' + options.format); };
  // An empty table gets no file, unless one from an earlier export would pass for it.
  std::erase_if(tables,
                [&](const Table& table) { return table.row_count() == 0 && !fs::exists(path_of(table)); });
  parallel_for(tables.size(), [&](std::size_t index) {
    const Table& table = tables[index];
    if (options.format == "xlsx") return write_xlsx_file(outputs, path_of(table), {table});
    if (options.format == "json") return write_json_file(outputs, path_of(table), table);
    write_csv_file(outputs, path_of(table), table);
  });
  for (const Table& table : tables)
    result.files.push_back({*profile->rank, table.name(), table.row_count(), path_of(table)});
  return result;
}

RankResult write_database(profile::Profile& profile, const fs::path& folder, OutputSet& outputs) {
  profile::derive_tasks(profile);
  const fs::path path = folder / "msprof.db";
  const std::size_t rows = profile::database::write_msprof_database(outputs, path, profile);
  return {{{*profile.rank, "msprof", rows, path}}, profile.notes};
}

}  // namespace

Answer export_tables(const ExportOptions& options) {
  if (options.format != "csv" && options.format != "json" && options.format != "xlsx" &&
      options.format != "db") {
    throw usage_error(fmt::format("there is no format {}; choose csv, json, xlsx or db", options.format));
  }
  if (options.format == "db" && !options.tables.empty())
    throw usage_error("a database has the vendor's own tables, all of them; leave out --tables");
  const profile::ReadOptions read = read_options(options);
  const std::vector<RankSource> sources = choose_ranks(options.profiles, profile::Prefer::raw);
  const std::vector<fs::path> folders = folders_of(sources, options.output);
  for (std::size_t index = 0; index < sources.size(); ++index)
    check_source(sources[index], folders[index], read);

  Answer answer;
  OutputSet outputs;
  std::vector<RankResult> results(sources.size());
  for_each_profile(sources, read, std::nullopt, answer.losses,
                   [&](std::size_t index, profile::Profile& profile) {
                     if (options.format == "db")
                       return void(results[index] = write_database(profile, folders[index], outputs));
                     results[index] = write_rank(std::make_shared<const profile::Profile>(std::move(profile)),
                                                 options, folders[index], outputs);
                   });
  outputs.commit();

  std::vector<Written> files;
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
  const Table table = TableOf<Written>("files", "The files that were written", std::move(files))
                          .add({"rank", "The rank"}, &Written::rank)
                          .add({"table", "The table"}, &Written::table)
                          .add({"rows", "Its rows"}, &Written::rows)
                          .add({"path", "Its file"}, &Written::path)
                          .table();
  constexpr std::size_t kFilesShown = 30;
  if (table.row_count() > 0) answer.show(table.head(kFilesShown, {"rows", "path"}));
  for (const std::string& note : notes) answer.say(note, Tone::warning);
  answer.facts.set("files", table).set("notes", notes);
  return answer;
}

}  // namespace npuscope::api
