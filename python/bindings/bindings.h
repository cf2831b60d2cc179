#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <string_view>

#include "base/value.h"

// The native part of the Python package, `npuscope._core`. Users see only its Python wrappers.
namespace npuscope::python {

namespace nb = nanobind;

void bind_commands(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_tensors(nb::module_& module);

// Bytes that are not UTF-8 are replaced, since names come from damaged files too.
nb::object to_python(std::string_view text);
// Objects become dicts, arrays lists, and times microseconds.
nb::object to_python(const Value& value);

// Runs `work` without the GIL, and ends it if a signal handler raises, as Python's does on Ctrl-C.
void run_interruptibly(int threads, const std::function<void()>& work);

}  // namespace npuscope::python
