#pragma once

#include <cstdint>
#include <string>

#include "base/hash_map.h"
#include "base/string_pool.h"

// The vendor's names for numbers in records. An unknown number is spelled in decimal.
namespace npuscope::profile::capture {

std::string op_core_name(std::uint32_t number);
std::string data_type_name(std::uint32_t number);
std::string format_name(std::uint32_t word);
std::string subtask_type_name(std::uint32_t number);
// What the type dictionary usually says, for when it is lost.
std::string runtime_task_name(std::uint32_t number);

// The parts of CANN that hold memory. An unknown one is "other".
std::string module_name(std::uint32_t number);

std::string communication_data_type_name(std::uint32_t number);
std::string link_name(std::uint32_t number);
std::string transport_name(std::uint32_t number);
std::string rdma_kind_name(std::uint32_t number);

// Interns the names of one enumeration's numbers.
class NameCache {
 public:
  NameCache(std::string (*name_of)(std::uint32_t), StringPool& strings)
      : name_of_(name_of), strings_(strings) {}

  StringId operator()(std::uint32_t number) {
    StringId& name = names_[number];
    if (name == StringId::none) name = strings_.intern(name_of_(number));
    return name;
  }

 private:
  std::string (*name_of_)(std::uint32_t);
  StringPool& strings_;
  HashMap<std::uint32_t, StringId> names_;
};

}  // namespace npuscope::profile::capture
