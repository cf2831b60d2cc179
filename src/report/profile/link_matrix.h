#pragma once

#include "base/value.h"

namespace npuscope::report {

// The `links` of `cluster`, summed over steps and groups for each pair of different ranks.
Table link_matrix(const Value& links);

}  // namespace npuscope::report
