#pragma once

#include <filesystem>
#include <optional>

#include "profile/read/exported_files.h"
#include "profile/read/ranks.h"

// Reads what torch_npu leaves in an *_ascend_pt folder before anything has parsed it.
namespace npuscope::profile::framework {

inline constexpr std::string_view kRecordFolder = "FRAMEWORK";

// The framework's records in `folder`, joined to the capture beside them. Either may be absent.
RankSource source_of(const std::filesystem::path& folder, const ExportedFiles& files,
                     const std::optional<RankSource>& capture);

}  // namespace npuscope::profile::framework
