#pragma once

#include <filesystem>
#include <optional>

#include "profile/plan/job.h"

// The two descriptions that can stand in for a profile.
namespace npuscope::profile {

// A model's config.json as Hugging Face keeps it; none if the path is no such file, nor a folder with one.
std::optional<plan::Transformer> read_model_config(const std::filesystem::path& path);

// Sets what the file states of the job's device and software. docs/plan.md lists the keys.
void read_device_description(const std::filesystem::path& path, plan::Job& job);

}  // namespace npuscope::profile
