#include "api/query_input.h"

#include <algorithm>
#include <atomic>

#include "api/profiles.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/text.h"
#include "dump/analysis/statistics.h"
#include "dump/read/units.h"
#include "dump/tables.h"
#include "profile/tables/tables.h"

namespace npuscope::api {

namespace {

// About 1 GB of operators, tasks, calls or tensors. Ranks past this are read again when they are scanned.
constexpr std::size_t kMostRecordsHeld = 8'000'000;

// What one read of a rank's profile, or of its dump of one step, gives.
struct Content {
  std::vector<std::string> names;
  // Only those that are wanted.
  std::vector<Table> tables;
  Losses losses;
  std::size_t records = 0;
};

struct Piece {
  std::filesystem::path path;
  std::function<Content()> read;
  // Empty for one that cannot be read.
  std::vector<std::string> names;
  std::optional<std::vector<Table>> held;
};

// The table with a column in front that has one value, unless it has a column of that name.
Table with_key(const Table& table, ColumnInfo key, std::optional<std::uint32_t> value) {
  if (std::ranges::any_of(table.columns(),
                          [&](const Column& column) { return to_lower(column.name) == key.name; }))
    return table;
  Table keyed(table.name(), table.meaning(), table.row_count());
  keyed.keep(std::make_shared<Table>(table)).add(std::move(key), [value](std::size_t) { return value; });
  for (const Column& column : table.columns()) keyed.add_column(column, column.type, column.fill);
  return keyed;
}

Table with_rank(const Table& table, std::optional<std::uint32_t> rank) {
  return with_key(table, {"rank", "The rank that the row is of"}, rank);
}

Content read_profile(const profile::RankSource& source, const TableFilter& wanted) {
  profile::ReadOptions options{.counters = false};
  for (const profile::TableKind& kind : profile::table_kinds()) {
    // Losses are found by reading, so their table needs everything.
    if (!wanted(kind.name) && !wanted("losses")) continue;
    options.counters |= kind.needs.counters;
    options.host |= kind.needs.host;
    options.memory |= kind.needs.memory;
    options.communication |= kind.needs.communication;
  }
  profile::SharedProfile profile;
  Losses losses;
  for_each_profile({source}, options, std::nullopt, losses, [&](std::size_t, profile::Profile& read) {
    profile = std::make_shared<const profile::Profile>(std::move(read));
  });
  Content content{.names = table_names(*profile),
                  .losses = std::move(losses),
                  .records = profile->ops.size() + profile->tasks.size() + profile->calls.size() +
                             profile->host_events.size()};
  for (const std::string& name : content.names) {
    if (wanted(name)) content.tables.push_back(with_rank(*make_table(profile, name), source.rank));
  }
  return content;
}

Content read_dump(const dump::Unit& unit, const TableFilter& wanted, bool with_statistics) {
  const auto dump = std::make_shared<dump::Dump>(unit.read());
  if (with_statistics && wanted("tensors")) complete_statistics(*dump);
  Content content{.losses = dump->losses, .records = dump->entries.size() + dump->items.size()};
  for (const Table& table : {entries_table(dump), tensors_table(dump)}) {
    content.names.push_back(table.name());
    if (wanted(table.name()))
      content.tables.push_back(
          with_key(with_rank(table, unit.rank), {"step", "The step that the row is of"}, unit.step));
  }
  return content;
}

// Reads each once, for its losses and its tables' names.
void survey(std::vector<Piece>& pieces, const char* broken_kind, Losses& losses) {
  std::vector<Losses> own_losses(pieces.size());
  std::atomic<std::size_t> records = 0;
  Progress progress("reading", pieces.size());
  parallel_for(pieces.size(), [&](std::size_t index) {
    Piece& piece = pieces[index];
    try {
      Content content = piece.read();
      piece.names = std::move(content.names);
      own_losses[index] = std::move(content.losses);
      if (records.fetch_add(content.records) < kMostRecordsHeld) piece.held = std::move(content.tables);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input) throw;
      own_losses[index].add(
          {broken_kind, 1, "rank", piece.path, std::nullopt, error.what(), "its rows of every table"});
    }
    progress.advance();
  });
  if (std::ranges::all_of(pieces, [](const Piece& piece) { return piece.names.empty(); })) {
    throw Error(ErrorKind::input, own_losses.front().entries().front().detail);
  }
  for (const Losses& own : own_losses) losses.append(own);
}

std::optional<Table> table_of(const Piece& piece, const std::string& name) {
  if (std::ranges::find(piece.names, name) == piece.names.end()) return std::nullopt;
  const std::vector<Table> tables = piece.held ? *piece.held : piece.read().tables;
  const auto table = std::ranges::find(tables, name, &Table::name);
  return table == tables.end() ? std::nullopt : std::optional(*table);
}

}  // namespace

std::vector<sql::Source> open_sources(const QueryInput& input, const TableFilter& wanted,
                                      bool with_statistics, Losses& losses) {
  const auto pieces = std::make_shared<std::vector<Piece>>();
  const bool is_dump = !dump::find_units(input.path).empty();
  if (is_dump) {
    for (const dump::Unit& unit : dump::choose_units(input.path, input.steps, input.ranks)) {
      pieces->push_back({unit.path, [=] { return read_dump(unit, wanted, with_statistics); }});
    }
  } else {
    for (const profile::RankSource& source : choose_ranks({input.path, input.ranks})) {
      pieces->push_back({source.path, [=] { return read_profile(source, wanted); }});
    }
    if (!input.steps.empty())
      throw usage_error("--step chooses among a dump's steps; in a profile, say WHERE step_id = N");
  }
  survey(*pieces, is_dump ? "unreadable_dump" : "broken_rank", losses);

  std::vector<sql::Source> sources;
  for (const Piece& piece : *pieces) {
    for (const std::string& name : piece.names) {
      if (std::ranges::find(sources, name, &sql::Source::name) != sources.end()) continue;
      sources.push_back({name, pieces->size(),
                         [pieces, name](std::size_t index) { return table_of((*pieces)[index], name); }});
      // One rank's table then looks just like the exported file.
      if (!is_dump && pieces->size() == 1) sources.back().hidden = {"rank"};
    }
  }
  sources.push_back({"losses", 1, [table = losses.table()](std::size_t) { return table; }});
  return sources;
}

}  // namespace npuscope::api
