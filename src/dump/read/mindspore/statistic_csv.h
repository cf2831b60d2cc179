#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "base/losses.h"
#include "base/string_pool.h"
#include "dump/read/mindspore/stored_tensor.h"

namespace npuscope::dump::mindspore {

inline constexpr std::string_view kStatisticFile = "statistic.csv";

// Whether a file, under whatever name, has the columns of statistic.csv.
bool is_statistic_csv(const std::filesystem::path& file);

// One tensor for each row, with its texts in `texts`. Throws an input error if the header is unusable.
// `version` is MindSpore's, or empty: some versions wrote wrong means, which are left out.
std::vector<StoredTensor> read_statistic_csv(const std::filesystem::path& file, std::string_view version,
                                             StringPool& texts, Losses& losses);

}  // namespace npuscope::dump::mindspore
