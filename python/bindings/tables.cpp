#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <atomic>
#include <limits>

#include "base/error.h"
#include "base/hash_map.h"
#include "base/parallel.h"
#include "bindings.h"
#include "cli/terminal.h"

namespace npuscope::python {

namespace {

constexpr std::size_t kChunkRows = 4096;
// Names and types repeat, and share their Python strings. A column with more than this hardly repeats.
constexpr std::size_t kMostSharedTexts = 1 << 16;
// What NumPy's datetime64 and timedelta64 read as NaT.
constexpr std::int64_t kNotATime = std::numeric_limits<std::int64_t>::min();

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

std::optional<Nanos> nanoseconds_of(const Cell& cell) {
  if (const auto* duration = std::get_if<Duration>(&cell)) return duration->ns;
  if (const auto* timestamp = std::get_if<Timestamp>(&cell)) return timestamp->ns;
  return std::nullopt;
}

// The cells that an array of each type can hold.
template <class T>
std::optional<T> as_exact(const Cell& cell) {
  const auto* value = std::get_if<T>(&cell);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::optional<double> as_real(const Cell& cell) {
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*integer);
  if (const auto ns = nanoseconds_of(cell)) return to_us(*ns);
  if (std::holds_alternative<Missing>(cell)) return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

std::optional<std::int64_t> as_nanoseconds(const Cell& cell) {
  return std::holds_alternative<Missing>(cell) ? kNotATime : nanoseconds_of(cell);
}

// Computes the cells straight into the memory that NumPy gets. Null if one of them does not fit the type.
template <class T, std::optional<T> (*convert)(const Cell&)>
nb::object number_array(const Column& column, std::size_t rows) {
  const nb::capsule owner(new T[rows], [](void* numbers) noexcept { delete[] static_cast<T*>(numbers); });
  T* const numbers = static_cast<T*>(owner.data());
  std::atomic<bool> fits = true;
  {
    const nb::gil_scoped_release unlocked;
    parallel_ranges(rows, kChunkRows, [&](std::size_t row, std::size_t end) {
      if (!fits) return;
      std::vector<Cell> cells(end - row);
      TextStore store;
      column.fill(row, cells, store);
      for (const Cell& cell : cells) {
        const std::optional<T> number = convert(cell);
        if (!number) return fits.store(false);
        numbers[row++] = *number;
      }
    });
  }
  return fits ? nb::cast(nb::ndarray<nb::numpy, T>(numbers, {rows}, owner)) : nb::object();
}

// Cells and values have these alternatives in common.
constexpr Overloaded kScalarToPython{
    [](Missing) -> nb::object { return nb::none(); },
    [](bool flag) -> nb::object { return nb::bool_(flag); },
    [](std::int64_t number) -> nb::object { return nb::int_(number); },
    [](double number) -> nb::object { return nb::float_(number); },
    [](std::string_view text) { return to_python(text); },
    [](Duration duration) -> nb::object { return nb::float_(to_us(duration.ns)); },
    [](Timestamp timestamp) -> nb::object { return nb::float_(to_us(timestamp.ns)); },
};

nb::list cell_list(const Table& table, std::size_t index, std::size_t begin, std::size_t end) {
  const Column& column = table.columns().at(index);
  end = std::min(end, table.row_count());
  nb::list objects;
  HashMap<std::string_view, nb::object> shared;
  TextStore shared_texts;
  for (; begin < end; begin += kChunkRows) {
    std::vector<Cell> cells(std::min(kChunkRows, end - begin));
    TextStore store;
    column.fill(begin, cells, store);
    for (const Cell& cell : cells) {
      const auto* text = std::get_if<std::string_view>(&cell);
      if (text == nullptr || shared.size() == kMostSharedTexts) {
        objects.append(std::visit(kScalarToPython, cell));
        continue;
      }
      auto found = shared.find(*text);
      if (found == shared.end()) {
        found = shared.emplace(shared_texts.emplace_front(*text), to_python(*text)).first;
      }
      objects.append(found->second);
    }
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
  return objects;
}

// An array of the narrowest type that holds every cell; None if they need Python objects.
nb::object numbers(const Table& table, std::size_t index) {
  const Column& column = table.columns().at(index);
  const std::size_t rows = table.row_count();
  nb::object array;
  if (column.type == CellType::boolean) {
    array = number_array<bool, as_exact<bool>>(column, rows);
  } else if (column.type != CellType::text) {
    if (column.type == CellType::integer || column.type == CellType::mixed) {
      array = number_array<std::int64_t, as_exact<std::int64_t>>(column, rows);
    }
    if (!array.is_valid()) array = number_array<double, as_real>(column, rows);
  }
  return array.is_valid() ? array : nb::none();
}

nb::object nanoseconds(const Table& table, std::size_t index) {
  const Column& column = table.columns().at(index);
  nb::object array = number_array<std::int64_t, as_nanoseconds>(column, table.row_count());
  if (!array.is_valid()) throw usage_error("the column '" + column.name + "' does not hold times");
  return array;
}

nb::list column_descriptions(const Table& table) {
  nb::list descriptions;
  for (const Column& column : table.columns()) {
    const bool is_time = column.type == CellType::duration || column.type == CellType::timestamp;
    descriptions.append(nb::make_tuple(to_python(std::string_view(column.name)), column.meaning,
                                       is_time ? "us" : column.unit));
  }
  return descriptions;
}

nb::object head_text(const Table& table, std::size_t rows) {
  Answer answer;
  answer.show(table.head(rows));
  return to_python(std::string_view(cli::render_page(answer, false)));
}

}  // namespace

nb::object to_python(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

nb::object to_python(const Value& value) {
  const auto list = [](const Value::Array& items) -> nb::object {
    nb::list objects;
    for (const Value& item : items) objects.append(to_python(item));
    return objects;
  };
  const auto dict = [](const Value::Object& members) -> nb::object {
    nb::dict objects;
    for (const Member& member : members) {
      objects[to_python(std::string_view(member.key))] = to_python(member.value);
    }
    return objects;
  };
  const auto table = [](const Table& rows) { return nb::cast(rows, nb::rv_policy::copy); };
  return std::visit(Overloaded{kScalarToPython, list, dict, table}, value.data());
}

void bind_tables(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def_prop_ro("name", &Table::name)
      .def_prop_ro("meaning", &Table::meaning)
      .def_prop_ro("row_count", &Table::row_count)
      .def("columns", column_descriptions)
      .def("numbers", numbers)
      .def("nanoseconds", nanoseconds)
      .def("cells", cell_list)
      .def("head_text", head_text);
}

}  // namespace npuscope::python
