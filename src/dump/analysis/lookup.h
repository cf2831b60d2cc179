#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dump/dump.h"

// Finds entries and tensors from what a user types.
namespace npuscope::dump {

// The entries that `pattern` names in full, in any spelling that graphs and files use. If there are none,
// those whose name contains it, in any letter case. "Add-op4" finds neither "Add-op40" nor "BiasAdd-op4".
std::vector<std::uint32_t> find_entries(const Dump& dump, std::string_view pattern);

// Whether a frame of the entry's stack is at `place`: "model.py" or "model.py:52".
bool is_called_from(const Dump& dump, const Entry& entry, std::string_view place);

struct TensorPlace {
  std::uint32_t entry;
  std::uint32_t item;
};

struct TensorMatches {
  std::vector<TensorPlace> places;
  // The name was given in full, rather than in part.
  bool is_exact = false;
};

// `name` is an entry, for its first output, or adds a slot: "NAME.input.1", "NAME:input:1", "NAME:1".
TensorMatches find_tensors(const Dump& dump, std::string_view name);

// The tensor in a slot of an entry, or null.
const Item* find_slot(const Dump& dump, const Entry& entry, std::string_view slot);

bool is_constant(const Dump& dump, const Entry& entry);
// Of an eager run's tensors too, whose entries have no category of their own.
Category category_of(const Dump& dump, const Entry& entry, const Item& item);
// "ReLU" of a graph's node or of "Module.fc.ReLU"; "relu" of "Functional.relu".
std::string_view operator_type(const Dump& dump, const Entry& entry);

}  // namespace npuscope::dump
