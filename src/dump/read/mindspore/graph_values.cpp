#include "dump/read/mindspore/graph_values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "dump/read/mindspore/protobuf_fields.h"

namespace npuscope::dump::mindspore {

namespace {

constexpr int kDeepestNesting = 16;

// Field numbers of the messages, which both schemas share unless said otherwise.
namespace node_field {
constexpr std::uint32_t kAttribute = 5, kType = 6;
}
namespace named_field {
constexpr std::uint32_t kName = 1, kContent = 2;
}
namespace type_field {
constexpr std::uint32_t kDtype = 1, kTensor = 2, kSequence = 3, kShape = 2, kSize = 1;
}
namespace value_field {
constexpr std::uint32_t kDtype = 1, kBool = 2, kInt = 3, kUint = 4, kFloat = 5, kDouble = 6, kString = 7,
                        kTensor = 8, kGraph = 9, kValues = 18, kDictionary = 19, kType = 20;
// Each of kBool to kGraph has a repeated form this much further on.
constexpr std::uint32_t kToRepeated = 8;
}  // namespace value_field

constexpr std::int64_t kFirstListType = 16, kTupleType = 31, kListType = 32, kDictionaryType = 33;

std::string_view dtype_text(std::int64_t code, bool is_element) {
  constexpr std::array<std::string_view, kFirstListType> kSimple = {
      "",       "bool",   "int8",    "int16",   "int32",   "int64",  "uint8",  "uint16",
      "uint32", "uint64", "float16", "float32", "float64", "string", "tensor", "graph"};
  constexpr std::array<std::string_view, 19> kFromTuple = {
      "tuple",   "list", "dict",  "none",     "symbolic key", "int",      "uint", "float", "type", "any",
      "ref key", "ref",  "monad", "io monad", "complex",      "bfloat16", "list", "int4",  "slice"};
  // The schema of `save_graphs` gives the monads' numbers to complex types, and no tensor holds monads.
  constexpr std::int64_t kComplex64 = 43, kComplex128 = 44;
  if (is_element && code == kComplex64) return "complex64";
  if (is_element && code == kComplex128) return "complex128";
  if (code < 0 || code >= kTupleType + std::ssize(kFromTuple)) return "unknown";
  if (code < kFirstListType) return kSimple[code];
  return code < kTupleType ? "list" : kFromTuple[code - kTupleType];
}

Shape read_shape(std::string_view message) {
  Shape shape;
  for (Fields dimensions(message); dimensions.next();) {
    std::int64_t& size = shape.emplace_back(0);
    for (Fields fields(dimensions.bytes()); fields.next();) {
      if (fields.number() == type_field::kSize) size = fields.integer();
    }
  }
  return shape;
}

// A tuple adds one type for each of its parts.
void read_type(std::string_view message, int depth, std::vector<ValueType>& types) {
  ValueType type;
  for (Fields fields(message); fields.next();) {
    if (fields.number() == type_field::kDtype) {
      type.dtype = dtype_text(fields.integer(), false);
    } else if (fields.number() == type_field::kTensor) {
      // Without a shape it is a scalar, except within a tuple, where shapes are left out.
      if (depth == 0) type.shape.emplace();
      for (Fields tensor(fields.bytes()); tensor.next();) {
        if (tensor.number() == type_field::kDtype) type.dtype = dtype_text(tensor.integer(), true);
        if (tensor.number() == type_field::kShape) type.shape = read_shape(tensor.bytes());
      }
    } else if (fields.number() == type_field::kSequence && depth == 0) {
      for (Fields parts(fields.bytes()); parts.next();) read_type(parts.bytes(), depth + 1, types);
      return;
    }
  }
  types.push_back(std::move(type));
}

ValueType read_tensor_type(std::string_view message) {
  // The two schemas number these differently, but where one has integers the other has none.
  constexpr std::uint32_t kSavedDims = 1, kSavedDtype = 2, kDumpedDims = 4, kDumpedDtype = 5;
  ValueType type{.dtype = "tensor", .shape = Shape()};
  bool is_saved_schema = false;
  for (Fields fields(message); fields.next();) {
    const std::uint32_t number = fields.number();
    is_saved_schema |= number <= kSavedDtype && !fields.is_bytes();
    if (number == (is_saved_schema ? kSavedDims : kDumpedDims)) {
      fields.integers([&](std::int64_t size) { type.shape->push_back(size); });
    } else if (number == (is_saved_schema ? kSavedDtype : kDumpedDtype)) {
      type.dtype = dtype_text(fields.integer(), true);
    }
  }
  return type;
}

std::string value_text(std::string_view message, int depth);

void add_value_parts(Fields& fields, int depth, std::vector<std::string>& parts) {
  using namespace value_field;
  const auto add = [&](const auto& value) { parts.push_back(fmt::to_string(value)); };
  const std::uint32_t number = fields.number();
  switch (number > kGraph && number < kValues ? number - kToRepeated : number) {
    case kBool:
      return fields.integers([&](std::int64_t value) { add(value != 0); });
    case kInt:
      return fields.integers(add);
    case kUint:
      return fields.integers([&](std::int64_t value) { add(static_cast<std::uint64_t>(value)); });
    case kFloat:
      return fields.floats(add);
    case kDouble:
      return fields.doubles(add);
    case kString:
      return add(fields.bytes());
    case kTensor:
      return add("tensor " + type_text(read_tensor_type(fields.bytes())));
    case kGraph:
      return add("graph");
    case kValues:
      return add(value_text(fields.bytes(), depth + 1));
    case kDictionary: {
      const std::string_view pair = fields.bytes();
      return add(fmt::format("{}: {}", bytes_field(pair, named_field::kName),
                             value_text(bytes_field(pair, named_field::kContent), depth + 1)));
    }
    case kType: {
      std::vector<ValueType> types;
      read_type(fields.bytes(), 0, types);
      for (const ValueType& type : types) add(type_text(type));
      return;
    }
    default:
      return;
  }
}

std::string value_text(std::string_view message, int depth) {
  if (depth > kDeepestNesting) return "...";
  std::int64_t dtype = 0;
  std::vector<std::string> parts;
  for (Fields fields(message); fields.next();) {
    if (fields.number() == value_field::kDtype) {
      dtype = fields.integer();
    } else {
      add_value_parts(fields, depth, parts);
    }
  }
  const std::string joined = fmt::format("{}", fmt::join(parts, ", "));
  if (dtype == kTupleType) return '(' + joined + ')';
  if (dtype == kDictionaryType) return '{' + joined + '}';
  if (dtype >= kFirstListType && dtype <= kListType) return '[' + joined + ']';
  return parts.empty() ? std::string(dtype_text(dtype, false)) : joined;
}

void describe_operator(std::string_view record, NodeDetails& details) {
  for (Fields fields(record); fields.next();) {
    if (fields.number() == node_field::kType) {
      read_type(fields.bytes(), 0, details.outputs);
    } else if (fields.number() == node_field::kAttribute) {
      const std::string_view attribute = fields.bytes();
      details.attributes.push_back({bytes_field(attribute, named_field::kName),
                                    value_text(bytes_field(attribute, named_field::kContent), 0)});
    }
  }
}

}  // namespace

NodeDetails describe_node(const Node& node) {
  NodeDetails details;
  try {
    if (node.kind == NodeKind::op) {
      describe_operator(node.record, details);
      return details;
    }
    const std::string_view content = bytes_field(node.record, named_field::kContent);
    if (node.kind == NodeKind::parameter) {
      read_type(content, 0, details.outputs);
      return details;
    }
    details.value = value_text(content, 0);
    if (const std::string_view tensor = bytes_field(content, value_field::kTensor); !tensor.empty()) {
      details.outputs.push_back(read_tensor_type(tensor));
    }
  } catch (const protozero::exception&) {
    details.attributes.push_back({"(damaged)", "the rest of this node cannot be read"});
  }
  return details;
}

}  // namespace npuscope::dump::mindspore
