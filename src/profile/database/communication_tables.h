#pragma once

#include "io/sqlite.h"
#include "profile/communication.h"

// The tables of msprof's communication_analyzer.db. torch_npu's analysis.db has them `with_steps`: each row
// also has its step and whether it is "p2p" or "collective", and a link the operator that was picked.
namespace npuscope::profile::database {

// CommAnalyzerTime and CommAnalyzerBandwidth.
void add_communication_tables(const sqlite::Database& database, const Communication& communication,
                              bool with_steps);
// CommAnalyzerMatrix.
void add_matrix_table(const sqlite::Database& database, const std::vector<Link>& links, bool with_steps);

}  // namespace npuscope::profile::database
