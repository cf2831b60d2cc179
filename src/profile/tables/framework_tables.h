#pragma once

#include "profile/tables/tables.h"

// A profile as torch_npu's tables, and ours beside them.
namespace npuscope::profile {

Table kernel_details(const SharedProfile& shared);
Table step_trace_time(const SharedProfile& profile);
Table operator_details(const SharedProfile& shared);
Table call_device_time(const SharedProfile& profile);
Table range_device_time(const SharedProfile& profile);
Table memory_record(const SharedProfile& shared);
Table operator_memory(const SharedProfile& shared);
Table communication_time(const SharedProfile& profile);
Table communication_links(const SharedProfile& profile);

// torch_npu leaves a cell empty where msprof writes N/A.
inline ColumnInfo blank_if_missing(std::string name, std::string meaning, std::string unit = "") {
  return {
      .name = std::move(name), .meaning = std::move(meaning), .unit = std::move(unit), .missing_text = ""};
}

}  // namespace npuscope::profile
