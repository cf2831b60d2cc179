#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dump/dump.h"

namespace npuscope::dump {

// How an operator or a module treats the errors in its inputs, as far as its name tells.
enum class Family : std::uint8_t {
  other,
  // Allocates without writing.
  uninitialised,
  // Overwrites its first argument, perhaps only in part.
  writer,
  // Copies or rearranges elements.
  mover,
  random,
  collective,
  // Terms may cancel.
  sum,
  mean,
  contraction,
  normalisation,
  quotient,
  // Its step is about the sign of the gradient, however small that is.
  adaptive_optimiser,
  power,
  // Turns absolute error into relative error: exp, softmax, sin.
  exponential,
  attention,
  // Its gradient jumps: ReLU, max, clamp.
  kink,
};

// One spelling for all frameworks: "layernorm" for "Functional.layer_norm" and "Cell.ln.LayerNorm",
// "add" for "Tensor.__add__" and "Torch.add_".
std::string plain_name(std::string_view op);

// One for each entry.
std::vector<Family> families_of(const Dump& dump);

// Whether an input is one of the model's weights. An API's are known only by their position.
bool is_weight(const Dump& dump, const Entry& entry, const Item& item);

}  // namespace npuscope::dump
