#pragma once

#include <filesystem>

#include "io/output.h"
#include "profile/tables/tables.h"

// torch_npu's two databases, for a profile that has a `framework`. Each returns the rows of all its tables.
namespace npuscope::profile::database {

// msprof's tables and the framework's.
std::size_t write_pytorch_database(OutputSet& outputs, const std::filesystem::path& path,
                                   const Profile& profile);

// Step times and communication.
std::size_t write_analysis_database(OutputSet& outputs, const std::filesystem::path& path,
                                    const SharedProfile& profile);

}  // namespace npuscope::profile::database
