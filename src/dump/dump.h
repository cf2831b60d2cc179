#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/hash_map.h"
#include "base/losses.h"
#include "base/string_pool.h"
#include "dump/category.h"
#include "tensor/tensor.h"

// What one rank computed in one step: entries (calls) in execution order, each with its items (values).
namespace npuscope::dump {

// An index that points nowhere.
inline constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

// A number as it was recorded: absent, or 3 as against 3.0.
using Number = std::variant<std::monostate, bool, std::int64_t, double>;
std::optional<double> to_real(const Number& number);

// One NaN among the elements makes all four NaN. A scalar argument has its value in `max`.
struct Statistics {
  Number max;
  Number min;
  Number mean;
  Number norm;
};

// Sums of the finite elements under fixed pseudo-random signs, each element in one of the sums. The
// distance between two sketches estimates that between their tensors, so it also sees a permutation.
inline constexpr std::size_t kSketchSize = 8;
using Sketch = std::array<double, kSketchSize>;

// What only some dumps record of a tensor.
struct Details {
  std::optional<std::uint64_t> nans;
  std::optional<std::uint64_t> positive_infinities;
  std::optional<std::uint64_t> negative_infinities;
  std::optional<std::uint64_t> zeros;
  std::optional<std::uint64_t> negatives;
  std::optional<std::uint64_t> positives;
  std::optional<Sketch> sketch;
};

// Of a backward entry, the inputs are the gradients that arrive and the outputs those that it makes.
enum class Role : std::uint8_t { input, parameter, output };

enum class ItemKind : std::uint8_t {
  tensor,
  // A bool, an integer or a float.
  number,
  // Any other argument, known by its `text`.
  text,
  none,
};

struct Item {
  // Its name within the entry, such as "input.0", "input.eps", "parameters.weight" or "output.1".
  StringId slot{};
  // As the dump spells it: "torch.float32", "Float32". Of what is no tensor, its type: "int", "slice".
  StringId dtype{};
  // "[2, 8]"; see `Dump::set_shape`.
  StringId shape{};
  StringId text{};
  // Opaque: only equality means anything.
  StringId checksum{};
  // The reader's name for the stored elements; `none` if only statistics were kept.
  StringId file{};
  // For the reader's own use when it opens `file`.
  std::uint32_t locator = 0;
  // Into `Dump::details`.
  std::uint32_t details = kNone;
  std::uint64_t elements = 0;
  Statistics statistics;
  Role role = Role::input;
  ItemKind kind = ItemKind::tensor;
  std::optional<bool> requires_grad;
  // An input that was not dumped, and is its producer's output under another name.
  bool inferred = false;
  // Its file is damaged, which `Dump::losses` says. It has no `file`.
  bool absent = false;
};

enum class EntryKind : std::uint8_t {
  // An API call or a kernel.
  op,
  module,
  // Outputs that no recorded call made: a graph's parameter or constant, a value that the user saved.
  value,
};

enum class Phase : std::uint8_t { forward, backward, parameter_gradient };

struct Entry {
  // Unique within the dump: "Functional.linear.6.forward", "Default/conv1-Conv2d/Conv2D-op12".
  StringId name{};
  // What was called, without any number that another run may give differently: "Functional.linear",
  // "Module.blocks.1.ln1.LayerNorm", "Conv2D".
  StringId op{};
  // The innermost module around it, or itself: "blocks.1.ln1", "Default/conv1-Conv2d".
  StringId module_path{};
  // Into `Dump::stacks`.
  std::uint32_t stack = kNone;
  // The entry of the enclosing module's call.
  std::uint32_t parent = kNone;
  // Of a backward or gradient entry, that of its forward call.
  std::uint32_t forward = kNone;
  // The compiled graph that launched it.
  std::uint32_t graph = kNone;
  // Its items are inputs, then parameters, then outputs.
  std::uint32_t first_item = 0;
  std::uint32_t item_count = 0;
  EntryKind kind = EntryKind::op;
  Phase phase = Phase::forward;
  Category category = Category::other;
  // The device itself reported an overflow in this call, and perhaps of what kind.
  bool overflowed = false;
  StringId overflow_cause{};
};

struct Frame {
  StringId file{};
  std::uint32_t line = 0;
  StringId function{};
  StringId code{};
};
// From the innermost frame outwards.
using Stack = std::vector<Frame>;
// A framework's own code is shown only when there is nothing better. A model from a package is the user's.
int distance_from_user(std::string_view file);

// Of "[2, 8]".
Shape parse_shape(std::string_view text);

struct Dump {
  // The folder that holds it.
  std::filesystem::path path;
  std::optional<std::uint32_t> step;
  std::optional<std::uint32_t> rank;
  // "pytorch" or "mindspore".
  std::string framework;
  // As the collector was set, such as "statistics" and "L1". Empty where there is no such setting.
  std::string task;
  std::string level;
  // Some collectors measure inputs after the call, when an in-place operator has overwritten them.
  bool inputs_measured_late = false;
  // For each graph with a run history: the step, dumped or not, in which it last ran before this one.
  std::map<std::uint32_t, std::optional<std::uint32_t>> previous_steps;

  StringPool strings;
  std::vector<Entry> entries;
  std::vector<Item> items;
  std::vector<Details> details;
  std::vector<Stack> stacks;
  // By module path, where the dump names them: "LayerNorm".
  HashMap<StringId, StringId> module_classes;
  Losses losses;

  // Maps the elements of an item that has a `file`, in host layout. Any number of threads may call it.
  // Throws an input error if they are absent or damaged.
  std::function<Tensor(const Dump&, const Item&)> open;

  std::span<const Item> items_of(const Entry& entry) const {
    return std::span(items).subspan(entry.first_item, entry.item_count);
  }
  const Details* details_of(const Item& item) const {
    return item.details == kNone ? nullptr : &details[item.details];
  }
  // "Functional.linear.6.forward.input.1".
  std::string name_of(const Entry& entry, const Item& item) const;
  Shape shape_of(const Item& item) const { return parse_shape(strings[item.shape]); }
  // The innermost frame in the user's own code rather than a framework's. Null without a stack.
  const Frame* source_of(const Entry& entry) const;
  // "model.py:52", or empty.
  std::string source_line(const Entry& entry) const;

  // For readers. `add_item` appends to the last entry; `set_shape` also counts the elements.
  Entry& add_entry(Entry entry);
  Item& add_item(const Item& item);
  void set_shape(Item& item, std::span<const std::int64_t> shape);
};

}  // namespace npuscope::dump
