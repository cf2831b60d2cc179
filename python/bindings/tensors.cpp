#include <fmt/format.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <map>
#include <optional>

#include "bindings.h"
#include "records.h"
#include "tensor/sketch.h"
#include "tensor_queue.h"

// The collector's inner loop. It asks tensors through their Python attributes, so it need not link PyTorch.
namespace npuscope::python {

namespace {

// Below this, handing the GIL over costs more than the work.
constexpr std::int64_t kFewElements = 1 << 14;
// Deeper values are null, which also ends a list that contains itself.
constexpr int kDeepest = 32;
constexpr std::size_t kUsualLength = 1000;

// Made once, and never freed, since they would outlive the interpreter.
struct AttributeNames {
  static nb::handle name(const char* text) { return PyUnicode_InternFromString(text); }
  nb::handle data_ptr = name("data_ptr");
  nb::handle dtype = name("dtype");
  nb::handle is_cpu = name("is_cpu");
  nb::handle is_neg = name("is_neg");
  nb::handle nbytes = name("nbytes");
  nb::handle requires_grad = name("requires_grad");
  nb::handle shape = name("shape");
  nb::handle storage_offset = name("storage_offset");
  nb::handle stride = name("stride");
  nb::handle untyped_storage = name("untyped_storage");
};

const AttributeNames& names() {
  static const AttributeNames all;
  return all;
}

Shape integers(const nb::object& tuple) {
  Shape numbers;
  numbers.reserve(nb::len(tuple));
  for (const nb::handle number : nb::borrow<nb::tuple>(tuple))
    numbers.push_back(nb::cast<std::int64_t>(number));
  return numbers;
}

struct TorchDType {
  std::string name;
  DType dtype;
};

// PyTorch's dtypes are a few objects that live as long as the process. The GIL guards the table.
const TorchDType& dtype_of(nb::handle tensor) {
  static std::map<PyObject*, TorchDType> known;
  const nb::object object = tensor.attr(names().dtype);
  if (const auto found = known.find(object.ptr()); found != known.end()) return found->second;
  const std::string name = nb::str(object).c_str();
  return known[object.ptr()] = {name, parse_dtype(name)};
}

// Checks the bounds, since a sharded parameter keeps its shape when its storage is freed.
Tensor view_of(nb::handle tensor, DType dtype, const Shape& shape) {
  const nb::object storage = tensor.attr(names().untyped_storage)();
  const void* const data = PyLong_AsVoidPtr(storage.attr(names().data_ptr)().ptr());
  const auto size = data == nullptr ? 0 : nb::cast<std::size_t>(storage.attr(names().nbytes)());
  return {TensorBytes::borrowed(data, size), dtype, shape, integers(tensor.attr(names().stride)()),
          nb::cast<std::int64_t>(tensor.attr(names().storage_offset)())};
}

std::string unlocked_statistics_json(const Tensor& tensor) {
  std::optional<nb::gil_scoped_release> unlocked;
  if (tensor.count() > kFewElements) unlocked.emplace();
  return statistics_json(tensor);
}

// The statistics of the tensors of one call that changes none of them. A reshaped tensor is read once.
class Measured {
 public:
  std::string statistics(const Tensor& tensor) {
    if (!tensor.is_row_major()) return unlocked_statistics_json(tensor);
    const std::string_view bytes = tensor.row_major_bytes().view();
    for (const Known& known : known_) {
      if (known.bytes.data() == bytes.data() && known.bytes.size() == bytes.size() &&
          known.dtype == tensor.dtype()) {
        return known.text;
      }
    }
    if (known_.size() == kMostKnown) known_.pop_back();
    return known_.emplace_back(Known{bytes, tensor.dtype(), unlocked_statistics_json(tensor)}).text;
  }

 private:
  static constexpr std::size_t kMostKnown = 8;
  struct Known {
    std::string_view bytes;
    DType dtype;
    std::string text;
  };
  std::vector<Known> known_;
};

// Writes numbers, lists and the statistics of ordinary tensors itself, and asks Python for the rest.
class ValueWriter {
 public:
  ValueWriter(nb::handle plain_types, Measured* measured, nb::handle other, nb::handle context)
      : plain_types_(plain_types), measured_(measured), other_(other), context_(context) {}

  std::string write(nb::handle value, std::string slot, int depth) {
    slot_ = std::move(slot);
    out_.reserve(kUsualLength);
    put(value, depth);
    return std::move(out_);
  }

 private:
  void put(nb::handle value, int depth) {
    PyObject* const object = value.ptr();
    if (value.is_none() || depth >= kDeepest) {
      out_ += "null";
    } else if (PyTuple_CheckExact(object) || PyList_CheckExact(object)) {
      put_list(value, depth);
    } else if (PyBool_Check(object)) {
      out_ +=
          object == Py_True ? R"({"type": "bool", "value": true})" : R"({"type": "bool", "value": false})";
    } else if (PyLong_CheckExact(object)) {
      out_ += fmt::format(R"({{"type": "int", "value": {}}})", nb::str(value).c_str());
    } else if (PyFloat_CheckExact(object)) {
      put_real(out_ += R"({"type": "float", "value": )", PyFloat_AsDouble(object));
      out_ += '}';
    } else if (!put_plain_tensor(value)) {
      out_ += nb::cast<std::string_view>(other_(context_, value, slot_, depth));
    }
  }

  void put_list(nb::handle items, int depth) {
    const std::size_t slot_length = slot_.size();
    std::size_t index = 0;
    out_ += '[';
    for (const nb::handle item : items) {
      if (index > 0) out_ += ", ";
      (slot_ += '.') += std::to_string(index++);
      put(item, depth + 1);
      slot_.resize(slot_length);
    }
    out_ += ']';
  }

  bool put_plain_tensor(nb::handle tensor) {
    const auto holds = [](const nb::object& flag) { return flag.is(nb::handle(Py_True)); };
    if (PySequence_Contains(plain_types_.ptr(), tensor.type().ptr()) != 1) return false;
    const TorchDType& type = dtype_of(tensor);
    if (!holds(tensor.attr(names().is_cpu)) || holds(tensor.attr(names().is_neg)()) ||
        dtype_kind(type.dtype) == DTypeKind::complex) {
      return false;
    }
    try {
      const Shape shape = integers(tensor.attr(names().shape));
      const Tensor view = view_of(tensor, type.dtype, shape);
      const std::string statistics =
          measured_ != nullptr ? measured_->statistics(view) : unlocked_statistics_json(view);
      out_.append(R"({"type": "torch.Tensor", "dtype": ")").append(type.name);
      out_.append(R"(", "shape": )").append(shape_text(shape)).append(", ").append(statistics);
      out_.append(R"(, "requires_grad": )")
          .append(holds(tensor.attr(names().requires_grad)) ? "true}" : "false}");
      return true;
    } catch (const nb::python_error& error) {
      // PyTorch's answer for a sparse, nested or wrapped tensor.
      if (!error.matches(PyExc_RuntimeError)) throw;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input) throw;
    }
    return false;
  }

  nb::handle plain_types_;
  Measured* measured_;
  nb::handle other_;
  nb::handle context_;
  std::string slot_;
  std::string out_;
};

}  // namespace

void bind_tensors(nb::module_& module) {
  using nb::literals::operator""_a;
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<Tensor>(module, "Tensor")
      .def("__init__",
           [](Tensor* self, nb::handle tensor) {
             new (self) Tensor(view_of(tensor, dtype_of(tensor).dtype, integers(tensor.attr(names().shape))));
           })
      .def("statistics_json", unlocked_statistics_json)
      .def("crc32", tensor_crc32, unlocked)
      .def("xor_of_words", xor_of_words, unlocked);
  nb::class_<Measured>(module, "Measured").def(nb::init<>());
  nb::class_<TensorQueue>(module, "TensorQueue")
      .def(nb::init<std::filesystem::path, std::size_t>())
      .def("put", &TensorQueue::put, unlocked)
      .def("written", &TensorQueue::written)
      .def("wait", &TensorQueue::wait, unlocked)
      // A forked child lacks the thread, and would wait for it forever in the destructor.
      .def("keep_forever", [](nb::handle queue) { queue.inc_ref(); });
  module.def(
      "value_text",
      [](nb::handle value, std::string slot, int depth, nb::handle plain_types, Measured* measured,
         nb::handle other, nb::handle context) {
        return ValueWriter(plain_types, measured, other, context).write(value, std::move(slot), depth);
      },
      "value"_a.none(), "slot"_a, "depth"_a, "plain_types"_a, "measured"_a.none(), "other"_a, "context"_a);
  module.attr("deepest") = kDeepest;
  module.attr("sketch_length") = TensorSketch().size();
  module.def("sketch_signs", [] { return std::vector(sketch_signs().begin(), sketch_signs().end()); });
}

}  // namespace npuscope::python
