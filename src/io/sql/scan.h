#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "io/sql/schema.h"

namespace npuscope::sql {

// A column under one of its names.
struct Field {
  std::string name;
  // In `Schema::columns`.
  std::size_t column = 0;
  bool is_hidden = false;
  bool in_nanoseconds = false;
};

// A source with the means to find rows by equal values, without which a join would be quadratic.
class Relation {
 public:
  Relation(const Source& source, Schema schema);

  const Schema& schema() const { return schema_; }
  const std::vector<Field>& fields() const { return fields_; }

 private:
  friend class Scan;

  struct Piece {
    std::optional<Table> table;
    // By the schema's index; null where the piece lacks the column.
    std::vector<const Column*> columns;
  };
  struct IndexEntry {
    std::uint64_t hash = 0;
    std::uint32_t piece = 0;
    std::uint32_t row = 0;
    auto operator<=>(const IndexEntry&) const = default;
  };

  std::shared_ptr<const Piece> piece(std::size_t number) const;
  std::vector<IndexEntry> build_index(const std::vector<std::size_t>& key_fields);

  const Source& source_;
  Schema schema_;
  std::vector<Field> fields_;
  // An index jumps between pieces, so all are held once there is one.
  std::vector<std::shared_ptr<const Piece>> held_;
  // By key fields. Empty after the first lookup, for which a plain scan is cheaper.
  std::map<std::vector<std::size_t>, std::optional<std::vector<IndexEntry>>> indexes_;
};

// Walks the rows of a relation. Only the cells that are asked for are computed.
class Scan {
 public:
  explicit Scan(Relation& relation) : relation_(relation), batches_(relation.schema_.columns.size()) {}

  // Goes to the first of the rows whose `key_fields` may equal `keys`. Other rows may be among them.
  void start(const std::vector<std::size_t>& key_fields, std::span<const Cell> keys);
  void next();
  bool at_end() const { return at_end_; }

  std::int64_t row_id() const { return static_cast<std::int64_t>(piece_number_ << 32U | row_) + 1; }
  // Missing, an integer, a real or text. Text lasts until the scan moves on.
  Cell value(std::size_t field);

 private:
  friend class Relation;

  struct Batch {
    std::size_t first_row = 0;
    std::vector<Cell> cells;
    TextStore store;
  };

  void enter(std::size_t piece);
  void settle();

  Relation& relation_;
  std::shared_ptr<const Relation::Piece> piece_;
  std::size_t piece_number_ = 0;
  std::size_t row_ = 0;
  // The rows still to come, while an index is in use.
  std::optional<std::span<const Relation::IndexEntry>> matches_;
  std::vector<Batch> batches_;
  bool at_end_ = true;
};

}  // namespace npuscope::sql
