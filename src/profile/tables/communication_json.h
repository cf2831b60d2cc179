#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/output.h"
#include "io/text_buffer.h"
#include "profile/communication.h"

// The entries that the vendor's communication files share, and msprof's own two files.
namespace npuscope::profile {

inline constexpr int kRatioDecimals = 4;

// Of the time that an operator waited or sent, the share of `waited_ms`.
double waiting_ratio(double waited_ms, const CommunicationOp& op);

// The object with an operator's times and bandwidths. `transports` are listed even if unused. The totals of
// torch_npu and msprof-analyze have neither a start nor a ratio of large packets.
void put_communication_op(TextBuffer& out, const CommunicationOp& op,
                          const std::vector<std::string>& transports, bool is_total);

// The object with a member for each pair of ranks.
void put_links(TextBuffer& out, std::span<const Link> links);

void write_msprof_communication(OutputSet& outputs, const std::filesystem::path& path,
                                const Communication& communication);
void write_msprof_matrix(OutputSet& outputs, const std::filesystem::path& path,
                         const Communication& communication);

}  // namespace npuscope::profile
