#pragma once

#include "base/table.h"
#include "io/text_buffer.h"

namespace npuscope {

// RFC 4180 with LF line ends. Text that a spreadsheet would run as a formula gets a leading apostrophe.
// A timestamp ends in a tab, as the vendor's do, which keeps a spreadsheet from rounding it.
void write_csv(const Table& table, const Sink& sink);

}  // namespace npuscope
