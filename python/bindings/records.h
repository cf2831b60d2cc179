#pragma once

#include <string>

#include "tensor/tensor.h"

// The parts of msprobe's records that the collector writes for every tensor, as JSON text.
namespace npuscope::python {

// As Python's json module spells it: NaN and Infinity are bare words.
void put_real(std::string& out, double number);

// "Max" to "Sketch", without braces around them.
std::string statistics_json(const Tensor& tensor);

// Of the row-major bytes as little-endian 64-bit words, the last one padded with zeros.
std::uint64_t xor_of_words(const Tensor& tensor);

}  // namespace npuscope::python
