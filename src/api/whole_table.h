#pragma once

#include <string>

#include "api/query_input.h"
#include "base/answer.h"

namespace npuscope::api {

// One of `query`'s tables as the fact `rows`. No cell passes through SQL, so times stay exact, and a column
// is computed only when it is read.
Answer whole_table(const QueryInput& input, const std::string& name);

}  // namespace npuscope::api
