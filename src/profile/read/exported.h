#pragma once

#include "profile/read/exported_files.h"
#include "profile/read/ranks.h"

namespace npuscope::profile {

// Reads each part of a profile from the best file that has it. A file that cannot be read is a loss;
// if nothing is left, its error is thrown. `read_raw`, if there is one, reads the capture that the files
// came from, and is the last resort for the operators.
Profile read_exported(const std::filesystem::path& path, const ExportedFiles& files,
                      const ReadOptions& options, const decltype(RankSource::read)& read_raw);

// Adds what the framework says of the job.
void read_settings(const ExportedFiles& files, Profile& profile);

}  // namespace npuscope::profile
