#pragma once

#include "api/plan.h"
#include "profile/plan/choices.h"
#include "profile/plan/trial.h"

namespace npuscope::api {

// What `plan` is asked, read and checked.
struct PlanRequest {
  profile::plan::Job job;
  std::vector<profile::plan::Trial> trials;
  profile::plan::Request request;
};

PlanRequest read_plan_request(const PlanOptions& options, Losses& losses);

}  // namespace npuscope::api
