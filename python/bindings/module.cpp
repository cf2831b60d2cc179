#include <chrono>
#include <future>

#include "base/error.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "bindings.h"

namespace npuscope::python {

namespace {

constexpr auto kSignalCheckInterval = std::chrono::milliseconds(20);

const char* exception_name(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::usage:
      return "UsageError";
    case ErrorKind::input:
      return "InputError";
    case ErrorKind::output:
      return "OutputError";
    case ErrorKind::interrupted:
      break;
  }
  return "InterruptError";
}

void raise_as(const char* name, const std::exception& error) {
  const nb::object type = nb::module_::import_("npuscope.errors").attr(name);
  PyErr_SetObject(type.ptr(), to_python(std::string_view(error.what())).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    raise_as(exception_name(error.kind()), error);
  } catch (const std::filesystem::filesystem_error& error) {
    raise_as("Error", error);
  }
}

}  // namespace

void run_interruptibly(int threads, const std::function<void()>& work) {
  // Python runs signal handlers only when its main thread asks, so the work goes to another.
  auto result = std::async(std::launch::async, [&] { with_threads(threads, work); });
  const auto is_done = [&] {
    const nb::gil_scoped_release unlocked;
    return result.wait_for(kSignalCheckInterval) == std::future_status::ready;
  };
  while (!is_done()) {
    if (PyErr_CheckSignals() == 0) continue;
    set_interrupted(true);
    {
      const nb::gil_scoped_release unlocked;
      result.wait();
    }
    set_interrupted(false);
    throw nb::python_error();
  }
  result.get();
}

}  // namespace npuscope::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  using namespace npuscope::python;
  // Results that users keep in globals outlive the module, which is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = NPUSCOPE_VERSION;
  bind_tables(module);
  bind_commands(module);
  bind_tensors(module);
}
