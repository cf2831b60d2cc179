#include "io/sql/scan.h"

#include <algorithm>
#include <bit>

#include "base/hash_map.h"
#include "base/text.h"

namespace npuscope::sql {

namespace {

constexpr std::size_t kBatchRows = 256;
constexpr Nanos kNanosInAMicrosecond = 1000;

Cell plain(const Cell& cell, bool in_nanoseconds) {
  if (const auto* duration = std::get_if<Duration>(&cell)) return to_us(duration->ns);
  if (const auto* flag = std::get_if<bool>(&cell)) return std::int64_t{*flag};
  const auto* time = std::get_if<Timestamp>(&cell);
  if (time == nullptr) return cell;
  if (in_nanoseconds) return time->ns;
  // In two parts, since a double cannot hold the nanoseconds since the epoch.
  const Nanos whole = time->ns / kNanosInAMicrosecond;
  return static_cast<double>(whole) + to_us(time->ns % kNanosInAMicrosecond);
}

// The same for all values that SQL may call equal, such as 5, 5.0 and '5'.
std::uint64_t hash_of(const Cell& value) {
  std::optional<double> number;
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    const std::string_view digits = trim(*text);
    number = parse_number<double>(digits.substr(digits.starts_with('+') ? 1 : 0));
    if (!number) return Hash()(*text);
  }
  if (const auto* integer = std::get_if<std::int64_t>(&value)) number = static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) number = *real;
  return number ? Hash()(std::bit_cast<std::uint64_t>(*number + 0.0)) : 1;
}

std::uint64_t combine(std::uint64_t hash, const Cell& value) {
  return hash * Hash::kMultiplier + hash_of(value);
}

}  // namespace

Relation::Relation(const Source& source, Schema schema) : source_(source), schema_(std::move(schema)) {
  for (std::size_t index = 0; index < schema_.columns.size(); ++index) {
    const SchemaColumn& column = schema_.columns[index];
    fields_.push_back({column.name, index, std::ranges::count(source.hidden, column.name) > 0});
    if (!column.alias.empty()) fields_.push_back({column.alias, index, true});
    if (!column.exact_alias.empty()) fields_.push_back({column.exact_alias, index, true, true});
  }
}

std::shared_ptr<const Relation::Piece> Relation::piece(std::size_t number) const {
  if (number < held_.size()) return held_[number];
  auto piece = std::make_shared<Piece>(Piece{source_.piece(number)});
  if (!piece->table) return piece;
  const auto& columns = piece->table->columns();
  for (const SchemaColumn& wanted : schema_.columns) {
    const auto found = std::ranges::find(columns, wanted.name, &Column::name);
    piece->columns.push_back(found == columns.end() ? nullptr : &*found);
  }
  return piece;
}

std::vector<Relation::IndexEntry> Relation::build_index(const std::vector<std::size_t>& key_fields) {
  while (held_.size() < source_.piece_count) held_.push_back(piece(held_.size()));
  std::vector<IndexEntry> index;
  index.reserve(schema_.row_count);
  Scan scan(*this);
  for (scan.start({}, {}); !scan.at_end(); scan.next()) {
    std::uint64_t hash = 0;
    for (const std::size_t field : key_fields) hash = combine(hash, scan.value(field));
    index.push_back(
        {hash, static_cast<std::uint32_t>(scan.piece_number_), static_cast<std::uint32_t>(scan.row_)});
  }
  std::ranges::sort(index);
  return index;
}

void Scan::start(const std::vector<std::size_t>& key_fields, std::span<const Cell> keys) {
  matches_.reset();
  const auto [known, is_first] = relation_.indexes_.try_emplace(key_fields);
  if (!key_fields.empty() && !is_first) {
    if (!known->second) known->second = relation_.build_index(key_fields);
    std::uint64_t hash = 0;
    for (const Cell& key : keys) hash = combine(hash, key);
    matches_ = std::span(std::ranges::equal_range(*known->second, hash, {}, &Relation::IndexEntry::hash));
  } else if (relation_.source_.piece_count > 0) {
    enter(0);
    row_ = 0;
  }
  settle();
}

void Scan::next() {
  ++row_;
  settle();
}

void Scan::enter(std::size_t piece) {
  if (piece_ && piece == piece_number_) return;
  for (Batch& batch : batches_) batch = {};
  piece_.reset();
  piece_ = relation_.piece(piece);
  piece_number_ = piece;
}

void Scan::settle() {
  if (matches_) {
    at_end_ = matches_->empty();
    if (at_end_) return;
    enter(matches_->front().piece);
    row_ = matches_->front().row;
    matches_ = matches_->subspan(1);
    return;
  }
  while ((at_end_ = !piece_ || !piece_->table || row_ >= piece_->table->row_count())) {
    if (piece_number_ + 1 >= relation_.source_.piece_count) return;
    enter(piece_number_ + 1);
    row_ = 0;
  }
}

Cell Scan::value(std::size_t field) {
  const Field& wanted = relation_.fields_[field];
  const Column* column = piece_->columns[wanted.column];
  if (column == nullptr) return {};
  Batch& batch = batches_[wanted.column];
  if (row_ < batch.first_row || row_ >= batch.first_row + batch.cells.size()) {
    batch.first_row = row_;
    batch.cells.resize(matches_ ? 1 : std::min(kBatchRows, piece_->table->row_count() - row_));
    batch.store.clear();
    column->fill(row_, batch.cells, batch.store);
  }
  return plain(batch.cells[row_ - batch.first_row], wanted.in_nanoseconds);
}

}  // namespace npuscope::sql
