#include <algorithm>
#include <cmath>

#include "profile/tables/tables.h"

namespace npuscope::profile {

namespace {

void add_tensor_columns(TableOf<Op>& table, const Profile& profile, const std::string& side,
                        TensorList OpInfo::* list) {
  const auto text = [&profile, list](StringId TensorList::* field) {
    return
        [&profile, list, field](const Op& op) { return profile.strings.get(profile.info(op).*list.*field); };
  };
  table
      .add({.name = side + " Shapes",
            .meaning = "Dimensions joined by commas, tensors by semicolons; -1 is dynamic",
            .literal_quotes = true},
           text(&TensorList::shapes))
      .add({side + " Data Types", "Each tensor's element type"}, text(&TensorList::types))
      .add({side + " Formats", "Each tensor's layout"}, text(&TensorList::formats));
}

void add_counter_column(Table& table, const Counter& counter) {
  const std::size_t bracket = counter.name.find('(');
  const std::string unit =
      bracket == std::string::npos ? "" : counter.name.substr(bracket + 1, counter.name.size() - bracket - 2);
  table.add_column({counter.name, counter.meaning, unit, 3},
                   counter.is_whole_number ? CellType::integer : CellType::real,
                   [&counter](std::size_t row, std::span<Cell> cells, TextStore&) {
                     for (Cell& cell : cells) {
                       const double value = counter.value(row++);
                       if (std::isnan(value)) {
                         cell = Missing();
                       } else if (counter.is_whole_number && std::abs(value) < 0x1p63) {
                         cell = static_cast<std::int64_t>(value);
                       } else {
                         cell = value;
                       }
                     }
                   });
}

}  // namespace

Table op_summary(const SharedProfile& shared) {
  const Profile& profile = *shared;
  const auto text = [&profile](StringId OpInfo::* field) {
    return [&profile, field](const Op& op) { return profile.strings.get(profile.info(op).*field); };
  };
  const auto id = [](std::uint32_t Op::* field) {
    return [field](const Op& op) { return unless_none(op.*field); };
  };
  const auto wait = [first = profile.ops.data()](const Op& op) {
    const bool follows = &op != first && (&op)[-1].device == op.device;
    return Duration{follows ? std::max<Nanos>(0, op.start - (&op)[-1].end()) : 0};
  };

  TableOf<Op> table("op_summary", "Every run of an operator on a device", {shared, &profile.ops});
  table.add({"Device_id", "The device"}, &Op::device);
  if (profile.is_one_iteration) {
    table.add({"Model Name", "The graph model"},
              [&profile](const Op& op) { return model_name(profile, op.model); });
  }
  table.add({"Model ID", "The graph model, or 4294967295 for none"}, &Op::model)
      .add({"Task ID", "The task's id on its stream"}, id(&Op::task_id))
      .add({"Stream ID", "The stream"}, id(&Op::stream));
  if (profile.is_one_iteration) table.add({"Infer ID", "The model's iteration, from 1"}, id(&Op::step));
  table.add({"Op Name", "The operator's name"}, text(&OpInfo::name))
      .add({"OP Type", "The operator's type"}, text(&OpInfo::type))
      .add({"OP State", "Whether its shapes are static or dynamic"}, text(&OpInfo::state))
      .add({"Task Type", "The kind of core that ran it"}, text(&OpInfo::core))
      .add({"Task Start Time(us)", "When it started, since the Unix epoch"},
           [](const Op& op) { return Timestamp{op.start}; })
      .add({"Task Duration(us)", "How long it ran"}, [](const Op& op) { return Duration{op.duration}; })
      .add({"Task Wait Time(us)", "The gap since the end of the device's previous row, of any stream"}, wait)
      .add({"Block Num", "The blocks that it was split into"},
           [&profile](const Op& op) { return profile.info(op).blocks; });
  if (profile.has_contexts) {
    table.add({"Mix Block Num", "A mixed kernel's blocks on the other kind of core"},
              [&profile](const Op& op) {
                return op.stream == kNone ? std::nullopt : std::optional(profile.info(op).mix_blocks);
              });
  }
  table.add({"HF32 Eligible", "Whether it may compute in HF32"}, text(&OpInfo::hf32));
  add_tensor_columns(table, profile, "Input", &OpInfo::inputs);
  add_tensor_columns(table, profile, "Output", &OpInfo::outputs);
  if (profile.has_contexts) table.add({"Context ID", "The sub-task within its task"}, id(&Op::context));
  for (const Counter& counter : profile.counters) add_counter_column(table.table(), counter);
  return table.table();
}

}  // namespace npuscope::profile
