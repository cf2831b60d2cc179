#pragma once

#include <filesystem>

#include "api/cluster.h"
#include "io/output.h"
#include "profile/analysis/cluster/totals.h"

// The files of `msprof-analyze cluster`.
namespace npuscope::api {

// Writes the text files, and for profiles that came with databases cluster_analysis.db as well.
void write_cluster_files(const profile::Cluster& cluster, const ClusterOptions& options, OutputSet& outputs);

void write_communication_json(const profile::Cluster& cluster, const std::filesystem::path& path,
                              OutputSet& outputs);
void write_matrix_json(const profile::Cluster& cluster, const std::filesystem::path& path,
                       OutputSet& outputs);

// As Python prints a tuple: "(0, 1)", "(2,)".
std::string rank_tuple(const std::vector<std::uint32_t>& ranks);
// "step13", or "step" without steps.
std::string step_key(profile::StepId step);
}  // namespace npuscope::api
