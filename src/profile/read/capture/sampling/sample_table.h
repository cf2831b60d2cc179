#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/string_pool.h"
#include "base/table.h"

namespace npuscope::profile::capture {

// A table that is filled row by row. Its first column, Device_id, is added here.
class SampleTable {
 public:
  SampleTable(std::string name, std::string meaning, std::vector<ColumnInfo> columns);

  // Takes a value for each column. Without a device, the row is the host's.
  template <class... Values>
  void add(std::optional<std::uint32_t> device, const Values&... values) {
    TextStore unused;
    add_cells(device, {detail::to_cell(values, unused)...});
  }
  void add_cells(std::optional<std::uint32_t> device, const std::vector<Cell>& cells);

  // Appends itself if it has rows.
  void finish(std::vector<Table>& tables);

 private:
  struct Content {
    std::vector<Cell> cells;
    StringPool texts;
  };

  std::string name_;
  std::string meaning_;
  std::vector<ColumnInfo> columns_;
  std::shared_ptr<Content> content_ = std::make_shared<Content>();
};

// A column of reals with three decimals.
ColumnInfo measure(std::string name, std::string meaning, std::string unit);

inline double in_kb(double bytes) { return bytes / 1024; }

}  // namespace npuscope::profile::capture
