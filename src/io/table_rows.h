#pragma once

#include <algorithm>

#include "base/parallel.h"
#include "base/progress.h"
#include "base/table.h"
#include "io/text_buffer.h"

namespace npuscope {

// Sends a table to `sink` in order, with `put_row(buffer, row, cells)` called on all threads.
template <class PutRow>
void write_rows(const Table& table, const Sink& sink, PutRow put_row) {
  constexpr std::size_t kRowsInAPiece = 2048;
  Progress progress("writing " + table.name(), table.row_count());
  const auto produce = [&](std::size_t piece, std::string& scratch) {
    const std::size_t begin = piece * kRowsInAPiece;
    const std::size_t end = std::min(begin + kRowsInAPiece, table.row_count());
    TextBuffer out(scratch);
    table.for_rows(begin, end, [&](std::size_t row, Table::RowCells cells) { put_row(out, row, cells); });
    progress.advance(end - begin);
    return out.text();
  };
  ordered_pieces((table.row_count() + kRowsInAPiece - 1) / kRowsInAPiece, produce, sink);
}

}  // namespace npuscope
