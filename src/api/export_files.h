#pragma once

#include <string>
#include <vector>

#include "api/export.h"
#include "io/output.h"
#include "profile/tables/tables.h"

// The files that `export` writes for one rank.
namespace npuscope::api {

struct ExportedFile {
  std::uint32_t rank = 0;
  std::string table;
  std::size_t rows = 0;
  std::string path;
};

// Whether `--tables` leaves it in.
bool is_chosen(const ExportOptions& options, std::string_view table);

// What must be read for the chosen files. Only a raw capture can have the framework's records.
profile::ReadOptions export_needs(const ExportOptions& options, bool has_captures);

std::vector<ExportedFile> export_rank(profile::Profile&& profile, const ExportOptions& options,
                                      const std::filesystem::path& folder, OutputSet& outputs);

}  // namespace npuscope::api
