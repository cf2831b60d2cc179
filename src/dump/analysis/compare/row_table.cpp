#include "dump/analysis/compare/row_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "dump/analysis/compare/pair_items.h"
#include "dump/analysis/compare/vendor_cells.h"
#include "dump/analysis/compare/verdict.h"
#include "dump/analysis/suspect.h"
#include "io/json_writer.h"

namespace npuscope::dump {

namespace {

using Mode = RowLayout::Mode;

// Four digits, rounded up so that a tolerance copied from the table is enough.
double short_error(double error) {
  if (error <= 0 || !std::isfinite(error)) return error;
  const double scale = std::pow(10.0, 3 - std::floor(std::log10(error)));
  return std::ceil(error * scale) / scale;
}

Cell stored(std::string text, TextStore& store) {
  return std::string_view(store.emplace_front(std::move(text)));
}

class RowTable {
 public:
  RowTable(const std::shared_ptr<const Comparison>& comparison, RowLayout layout)
      : table_("compare", "Each value of the target run against the golden run's", comparison->rows.size()),
        comparison_(comparison.get()) {
    table_.keep(comparison);
    add_head();
    if (layout.mode == Mode::checksums) {
      add_sides("NPU MD5", "BENCH MD5", "checksum", vendor_cells::checksum);
    } else {
      layout.mode == Mode::tensors ? add_metrics() : add_differences();
      add_statistics();
    }
    add_verdict();
    if (layout.has_stacks) add_stacks();
    if (layout.mode == Mode::tensors) add_files();
    add_errors(layout.mode);
    add_place();
  }

  Table take() { return std::move(table_); }

 private:
  // `get(comparison, row, store)` gives a cell.
  template <class Get>
  void add(std::string name, std::string meaning, CellType type, const Get& get) {
    table_.add_column({std::move(name), std::move(meaning)}, type,
                      [all = comparison_, get](std::size_t row, std::span<Cell> cells, TextStore& store) {
                        for (Cell& cell : cells) cell = get(*all, all->rows[row++], store);
                      });
  }

  // `get(dump, item or null, store)` gives a cell.
  template <class Get>
  void add_side(bool is_target, std::string name, std::string_view meaning, Get get) {
    add(std::move(name), fmt::format("The {} {}", is_target ? "target's" : "golden run's", meaning),
        CellType::mixed, [is_target, get](const Comparison& all, const Row& row, TextStore& store) {
          return is_target ? get(all.target, &all.item_of(row), store)
                           : get(all.golden, all.partner_of(row), store);
        });
  }

  template <class Get>
  void add_sides(std::string target_name, std::string golden_name, std::string_view meaning, Get get) {
    add_side(true, std::move(target_name), meaning, get);
    add_side(false, std::move(golden_name), meaning, get);
  }

  void add_head() {
    add("NPU Name", "The target's entry and value", CellType::text,
        [](const Comparison& all, const Row& row, TextStore& store) {
          return stored(row_name(all.target, all.target.entries[row.entry], all.item_of(row)), store);
        });
    add("Bench Name", "The golden run's entry and value", CellType::text,
        [](const Comparison& all, const Row& row, TextStore& store) {
          if (row.golden_item == kNone) return Cell();
          return stored(row_name(all.golden, all.golden.entries[row.golden_entry], *all.partner_of(row)),
                        store);
        });
    add_sides("NPU Dtype", "Bench Dtype", "dtype",
              [](const Dump& dump, const Item* item, TextStore&) { return vendor_cells::dtype(dump, item); });
    add_sides("NPU Tensor Shape", "Bench Tensor Shape", "shape",
              [](const Dump& dump, const Item* item, TextStore&) { return vendor_cells::shape(dump, item); });
    add_sides("NPU Requires_grad", "Bench Requires_grad", "requires_grad",
              [](const Dump&, const Item* item, TextStore&) {
                return item != nullptr && item->requires_grad ? Cell(*item->requires_grad) : Cell();
              });
  }

  void add_differences() {
    constexpr std::array kDifferences = {"Max diff", "Min diff", "Mean diff", "L2norm diff"};
    constexpr std::array kPercentages = {"MaxRelativeErr", "MinRelativeErr", "MeanRelativeErr",
                                         "NormRelativeErr"};
    for (std::size_t index = 0; index < kDifferences.size(); ++index) {
      add(kDifferences[index], "The target's statistic less golden's", CellType::mixed,
          [which = vendor_cells::kStatistics[index]](const Comparison& all, const Row& row, TextStore&) {
            return vendor_cells::statistic_difference(all, row, which);
          });
    }
    for (std::size_t index = 0; index < kPercentages.size(); ++index) {
      add(kPercentages[index], "That difference as a percentage of golden's statistic", CellType::mixed,
          [which = vendor_cells::kStatistics[index]](const Comparison& all, const Row& row,
                                                     TextStore& store) {
            return vendor_cells::statistic_percentage(all, row, which, store);
          });
    }
  }

  void add_metrics() {
    using enum vendor_cells::Metric;
    const auto add_metric = [&](const char* name, const char* meaning, vendor_cells::Metric which) {
      add(name, meaning, CellType::mixed, [which](const Comparison& all, const Row& row, TextStore&) {
        return vendor_cells::metric(all, row, which);
      });
    };
    add_metric("Cosine", "The cosine of the angle between the tensors", cosine);
    add_metric("EucDist", "Their L2 distance", distance);
    add_metric("MaxAbsErr", "The largest difference of two elements", max_error);
    add_metric("MaxRelativeErr", "The largest such difference over golden's element", max_relative_error);
    add_metric("One Thousandth Err Ratio", "The share of elements within 0.1 %", one_thousandth);
    add_metric("Five Thousandths Err Ratio", "The share of elements within 0.5 %", five_thousandths);
  }

  void add_statistics() {
    constexpr std::array kNames = {"max", "min", "mean", "l2norm"};
    for (const bool is_target : {true, false}) {
      for (std::size_t index = 0; index < kNames.size(); ++index) {
        add_side(is_target, fmt::format("{} {}", is_target ? "NPU" : "Bench", kNames[index]), kNames[index],
                 [which = vendor_cells::kStatistics[index]](const Dump& dump, const Item* item, TextStore&) {
                   return vendor_cells::statistic(dump, item, which);
                 });
      }
    }
  }

  void add_verdict() {
    add("Requires_grad Consistent", "Whether both say the same of that", CellType::boolean,
        [](const Comparison& all, const Row& row, TextStore&) {
          const Item* const other = all.partner_of(row);
          return Cell(all.item_of(row).requires_grad ==
                      (other != nullptr ? other->requires_grad : std::nullopt));
        });
    add("Result", "pass, warning, error or not compared", CellType::text,
        [](const Comparison&, const Row& row, TextStore&) {
          return Cell(kResultNames[static_cast<std::size_t>(result_of(row))]);
        });
    add("Err_message", "Why, as a JSON list", CellType::text,
        [](const Comparison& all, const Row& row, TextStore& store) {
          const std::string message = message_of(all, row);
          if (message.empty()) return Cell(std::string_view("[]"));
          const std::string text =
              fmt::format("{}: {}", kResultNames[static_cast<std::size_t>(result_of(row))], message);
          std::string storage;
          TextBuffer list(storage);
          list.put('[');
          put_json_string(list, text);
          list.put(']');
          return stored(std::string(list.text()), store);
        });
  }

  void add_stacks() {
    const auto texts = std::make_shared<std::vector<std::string>>();
    for (const Stack& stack : comparison_->target.stacks) {
      texts->push_back(vendor_cells::python_list(stack_text(comparison_->target, stack)));
    }
    add("NPU_Stack_Info", "The call's stack, on its first row", CellType::text,
        [texts](const Comparison& all, const Row& row, TextStore&) {
          const Entry& entry = all.target.entries[row.entry];
          const bool is_shown = entry.stack != kNone && &row == &all.rows[entry.first_item];
          return is_shown ? Cell(std::string_view((*texts)[entry.stack])) : Cell();
        });
  }

  void add_files() {
    add("Data_name", "The two tensor files", CellType::text,
        [](const Comparison& all, const Row& row, TextStore& store) {
          const auto file_of = [](const Dump& dump, const Item* item) {
            return std::string(item == nullptr ? "N/A" : dump.strings.get(item->file).value_or("-1"));
          };
          return stored(vendor_cells::python_list(std::array{file_of(all.target, &all.item_of(row)),
                                                             file_of(all.golden, all.partner_of(row))}),
                        store);
        });
  }

  void add_errors(Mode mode) {
    const auto distance_of = [](const Comparison& all, const Row& row) {
      const bool is_known =
          row.difference.basis == Basis::elements && row.difference.mismatch == Mismatch::none;
      return is_known ? &all.tensor_pairs[row.tensor_pair].distance : nullptr;
    };
    add("Relative L2 Error",
        "The L2 distance over golden's norm; without tensors, what the statistics show of it", CellType::real,
        [distance_of](const Comparison& all, const Row& row, TextStore&) {
          if (const TensorDistance* const distance = distance_of(all, row))
            return Cell(distance->relative_l2());
          return row.difference.basis > Basis::checksum ? Cell(short_error(row.difference.error)) : Cell();
        });
    add("Allowed Error", "The error that earlier errors and rounding explain", CellType::real,
        [](const Comparison&, const Row& row, TextStore&) {
          return row.allowed > 0 ? Cell(short_error(row.allowed)) : Cell();
        });
    add("Passing Tolerance", "The least --tolerance with which an output passes", CellType::real,
        [](const Comparison& all, const Row& row, TextStore&) {
          const bool is_judged =
              all.item_of(row).role == Role::output && result_of(row) != Result::not_compared;
          return is_judged ? Cell(short_error(row.passing_tolerance)) : Cell();
        });
    if (mode != Mode::tensors) return;
    add("Allclose Tolerance", "The least x for which allclose holds with rtol = atol = x", CellType::real,
        [distance_of](const Comparison& all, const Row& row, TextStore&) {
          const TensorDistance* const distance = distance_of(all, row);
          return distance != nullptr ? Cell(short_error(distance->passing_tolerance)) : Cell();
        });
  }

  void add_place() {
    table_.add({"Step", "The target's step"},
               [step = comparison_->target.step](std::size_t) { return step; });
    table_.add({"Rank", "The target's rank"},
               [rank = comparison_->target.rank](std::size_t) { return rank; });
  }

  Table table_;
  const Comparison* comparison_;
};

}  // namespace

RowLayout layout_of(const Comparison& comparison) {
  const auto both_have = [&](StringId Item::* field) {
    return std::ranges::all_of(std::array{&comparison.target, &comparison.golden}, [&](const Dump* dump) {
      return std::ranges::any_of(dump->items,
                                 [&](const Item& item) { return item.*field != StringId::none; });
    });
  };
  // A statistics dump may hold the tensors of a few calls.
  const bool are_tensor_dumps =
      comparison.target.task != "statistics" && comparison.golden.task != "statistics";
  const Mode mode = are_tensor_dumps && both_have(&Item::file) ? Mode::tensors
                    : both_have(&Item::checksum)               ? Mode::checksums
                                                               : Mode::statistics;
  return {mode, !comparison.target.stacks.empty()};
}

Table row_table(const std::shared_ptr<const Comparison>& comparison, RowLayout layout) {
  return RowTable(comparison, layout).take();
}

}  // namespace npuscope::dump
