#include <fmt/core.h>

#include "tensor/pickle.h"
#include "tensor/tensor_file.h"
#include "tensor/zip_members.h"

namespace npuscope {

namespace {

using Object = Pickle::Object;
using Kind = Pickle::Kind;

// The arguments of torch._utils._rebuild_tensor_v2. Version 3 puts a dtype before the metadata.
constexpr std::size_t kStorage = 0;
constexpr std::size_t kOffset = 1;
constexpr std::size_t kShape = 2;
constexpr std::size_t kStrides = 3;
constexpr std::size_t kDtypeOrMetadata = 6;
// The items of a storage's persistent id.
constexpr std::size_t kStorageClass = 1;
constexpr std::size_t kStorageKey = 2;

constexpr int kMostWrappers = 4;

struct Call {
  const Object* function;
  const Object* arguments;

  bool is_of(std::string_view module, std::string_view name) const {
    return function->kind == Kind::global && function->module == module && function->text == name;
  }
};

Call as_call(const Pickle& pickle, const Object& object) {
  return {&pickle.item(object, 0), &pickle.item(object, 1)};
}

// Looks through the calls that make a parameter or a subclass of a plain tensor.
Call innermost_call(const Pickle& pickle) {
  Call call = as_call(pickle, pickle.root());
  for (int depth = 0; depth < kMostWrappers; ++depth) {
    if (call.is_of("torch._utils", "_rebuild_parameter") ||
        call.is_of("torch._utils", "_rebuild_parameter_with_state")) {
      call = as_call(pickle, pickle.item(*call.arguments, 0));
    } else if (call.is_of("torch._tensor", "_rebuild_from_type_v2")) {
      call = {&pickle.item(*call.arguments, 0), &pickle.item(*call.arguments, 2)};
    }
  }
  return call;
}

std::optional<Shape> integers(const Pickle& pickle, const Object& tuple) {
  if (tuple.kind != Kind::sequence) return std::nullopt;
  Shape numbers;
  for (std::size_t index = 0; index < tuple.items.size(); ++index) {
    const Object& item = pickle.item(tuple, index);
    if (item.kind != Kind::integer) return std::nullopt;
    numbers.push_back(item.integer);
  }
  return numbers;
}

// "torch.BFloat16Storage" holds bfloat16.
DType storage_dtype(std::string_view class_name) {
  return parse_dtype(class_name.substr(0, class_name.rfind("Storage")));
}

}  // namespace

Tensor read_pt(const TensorBytes& file) {
  const ZipMembers members(file);
  const auto pickled = members.find("data.pkl");
  if (!pickled) throw file.error("is a zip archive without data.pkl, so torch.save did not write it");
  const Pickle pickle(*pickled);
  const Call call = innermost_call(pickle);
  const bool names_dtype = call.is_of("torch._utils", "_rebuild_tensor_v3");
  if (pickle.root().kind != Kind::call ||
      !(names_dtype || call.is_of("torch._utils", "_rebuild_tensor_v2"))) {
    throw file.error("holds something other than one dense tensor");
  }
  const auto argument = [&](std::size_t index) -> const Object& {
    return pickle.item(*call.arguments, index);
  };

  const Object& storage_id = pickle.item(argument(kStorage), 0);
  const auto storage = members.find(fmt::format("data/{}", pickle.item(storage_id, kStorageKey).text));
  const auto shape = integers(pickle, argument(kShape));
  const auto strides = integers(pickle, argument(kStrides));
  if (!storage) throw file.error("lacks the storage that its tensor refers to");
  if (!shape || !strides || argument(kOffset).kind != Kind::integer) {
    throw file.error("has a tensor whose shape, strides or offset are not integers");
  }
  if (!argument(kDtypeOrMetadata + (names_dtype ? 1 : 0)).items.empty()) {
    throw file.error("holds a lazily conjugated or negated view; save it after resolve_conj().resolve_neg()");
  }
  const DType dtype = names_dtype ? parse_dtype(argument(kDtypeOrMetadata).text)
                                  : storage_dtype(pickle.item(storage_id, kStorageClass).text);
  const Tensor tensor(*storage, dtype, *shape, *strides, argument(kOffset).integer);
  const auto byte_order = members.find("byteorder");
  return byte_order && byte_order->view() == "big" ? tensor.byte_swapped() : tensor;
}

}  // namespace npuscope
