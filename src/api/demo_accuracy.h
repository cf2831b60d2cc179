#pragma once

#include <filesystem>

#include "base/answer.h"

namespace npuscope::api {

// Writes two made-up runs, one with a wrong kernel on one rank, as `folder`/target and `folder`/golden,
// and compares them into `folder`/compare.csv.
Answer demo_accuracy(const std::filesystem::path& folder);

}  // namespace npuscope::api
