#include "tensor/pickle.h"

#include <fmt/core.h>

#include <cstring>
#include <map>

#include "base/bytes.h"

namespace npuscope {

namespace {

// A tensor's pickle has about 200 bytes.
constexpr std::size_t kLongestPickle = std::size_t{64} << 10;

// Named as in Python's pickletools.
enum class Opcode : std::uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binpersid = 'Q',
  reduce = 'R',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  build = 'b',
  global = 'c',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  newobj = 0x81,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8A,
  short_binunicode = 0x8C,
  stack_global = 0x93,
  memoize = 0x94,
  frame = 0x95,
};

using Kind = Pickle::Kind;
using Indices = std::vector<std::uint32_t>;

class Unpickler {
 public:
  Unpickler(const TensorBytes& bytes, std::vector<Pickle::Object>& objects)
      : bytes_(bytes), cursor_(bytes.view()), objects_(objects) {}

  // Returns the root's index.
  std::uint32_t run() {
    for (auto opcode = read<Opcode>(); opcode != Opcode::stop; opcode = read<Opcode>()) {
      if (!push_leaf(opcode) && !combine(opcode) && !keep_books(opcode)) {
        throw bytes_.error(fmt::format("holds more than a tensor: its pickle uses opcode 0x{:02x}",
                                       static_cast<unsigned>(opcode)));
      }
    }
    return top();
  }

 private:
  bool push_leaf(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case binint1:
        return push({Kind::integer, read<std::uint8_t>()});
      case binint2:
        return push({Kind::integer, read<std::uint16_t>()});
      case binint:
        return push({Kind::integer, read<std::int32_t>()});
      case long1:
        return push({Kind::integer, read_long()});
      case newtrue:
      case newfalse:
        return push({Kind::integer, opcode == newtrue ? 1 : 0});
      case binunicode:
        return push({.kind = Kind::text, .text = take(read<std::uint32_t>())});
      case short_binunicode:
        return push({.kind = Kind::text, .text = take(read<std::uint8_t>())});
      case global: {
        const std::string_view module = take_line();
        return push({.kind = Kind::global, .text = take_line(), .module = module});
      }
      case binfloat:
        take(sizeof(double));
        return push({});
      case none:
        return push({});
      case empty_tuple:
      case empty_list:
      case empty_dict:
        return push({Kind::sequence});
      default:
        return false;
    }
  }

  bool combine(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case tuple:
        return push({.kind = Kind::sequence, .items = pop_to_mark()});
      case tuple1:
      case tuple2:
      case tuple3:
        return push(
            {.kind = Kind::sequence, .items = pop(static_cast<int>(opcode) - static_cast<int>(tuple1) + 1)});
      case reduce:
      case newobj:
        return push({.kind = Kind::call, .items = pop(2)});
      case binpersid:
        return push({.kind = Kind::persistent_id, .items = pop(1)});
      case stack_global: {
        const Indices parts = pop(2);
        return push(
            {.kind = Kind::global, .text = objects_[parts[1]].text, .module = objects_[parts[0]].text});
      }
      case append:
      case build:
        return extend_top(pop(1));
      case setitem:
        return extend_top(pop(2));
      case appends:
      case setitems:
        return extend_top(pop_to_mark());
      default:
        return false;
    }
  }

  bool keep_books(Opcode opcode) {
    using enum Opcode;
    if (opcode == proto || opcode == frame) {
      take(opcode == proto ? sizeof(std::uint8_t) : sizeof(std::uint64_t));
    } else if (opcode == mark) {
      marks_.push_back(stack_.size());
    } else if (opcode == memoize) {
      memo_.insert_or_assign(memo_.size(), top());
    } else if (opcode == binput || opcode == long_binput) {
      memo_.insert_or_assign(opcode == binput ? read<std::uint8_t>() : read<std::uint32_t>(), top());
    } else if (opcode == binget || opcode == long_binget) {
      const auto found = memo_.find(opcode == binget ? read<std::uint8_t>() : read<std::uint32_t>());
      require(found != memo_.end());
      stack_.push_back(found->second);
    } else {
      return false;
    }
    return true;
  }

  void require(bool is_sound) const {
    if (!is_sound)
      throw bytes_.error(fmt::format("has a pickle that is damaged at byte {}", cursor_.offset()));
  }

  std::string_view take(std::size_t count) {
    require(count <= cursor_.remaining());
    return *cursor_.take(count);
  }

  template <class T>
  T read() {
    require(sizeof(T) <= cursor_.remaining());
    return *cursor_.read<T>();
  }

  std::string_view take_line() {
    const std::string_view line = take(bytes_.view().substr(cursor_.offset()).find('\n'));
    take(1);
    return line;
  }

  // Two's complement, of any length up to 64 bits.
  std::int64_t read_long() {
    const std::string_view digits = take(read<std::uint8_t>());
    require(digits.size() <= sizeof(std::int64_t));
    std::int64_t number = !digits.empty() && static_cast<signed char>(digits.back()) < 0 ? -1 : 0;
    std::memcpy(&number, digits.data(), digits.size());
    return number;
  }

  std::uint32_t top() const {
    require(!stack_.empty());
    return stack_.back();
  }

  bool push(Pickle::Object object) {
    stack_.push_back(objects_.size());
    objects_.push_back(std::move(object));
    return true;
  }

  Indices pop(std::size_t count) {
    require(count <= stack_.size());
    Indices popped(stack_.end() - count, stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }

  Indices pop_to_mark() {
    require(!marks_.empty() && marks_.back() <= stack_.size());
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }

  bool extend_top(const Indices& added) {
    Indices& items = objects_[top()].items;
    items.insert(items.end(), added.begin(), added.end());
    return true;
  }

  const TensorBytes& bytes_;
  ByteCursor cursor_;
  std::vector<Pickle::Object>& objects_;
  Indices stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint32_t, std::uint32_t> memo_;
};

}  // namespace

Pickle::Pickle(const TensorBytes& bytes) {
  if (bytes.view().size() > kLongestPickle) {
    throw bytes.error(fmt::format("holds more than a tensor: its pickle has {} bytes", bytes.view().size()));
  }
  root_ = Unpickler(bytes, objects_).run();
}

const Pickle::Object& Pickle::item(const Object& parent, std::size_t index) const {
  static const Object absent;
  return index < parent.items.size() ? objects_[parent.items[index]] : absent;
}

}  // namespace npuscope
