#pragma once

#include "api/profiles.h"
#include "base/answer.h"

// The commands that take any kind of input, and find the kind from its content.
namespace npuscope::api {

struct InfoOptions {
  // The ranks and the step apply to profiles.
  ProfileChoice input;
};

// What is at a path, and whether it is whole.
Answer info(const InfoOptions& options);

// The most useful short account of it.
Answer summary(const InfoOptions& options);

}  // namespace npuscope::api
