#include <algorithm>

#include "profile/tables/tables.h"

namespace npuscope::profile {

namespace {

struct Row {
  const Step* step = nullptr;
  // The end of the last step that was over when this one's forward pass began.
  std::optional<Nanos> previous_end;
};

std::vector<Row> make_rows(const Profile& profile) {
  std::vector<Row> rows;
  rows.reserve(profile.steps.size());
  for (const Step& step : profile.steps) rows.push_back({&step});
  const auto order = [](const Row& row) { return std::pair(row.step->device, row.step->span.end); };
  std::ranges::stable_sort(rows, {}, order);
  for (Row& row : rows) {
    if (!row.step->forward_start) continue;
    const auto after =
        std::ranges::lower_bound(rows, std::pair(row.step->device, *row.step->forward_start), {}, order);
    if (after != rows.begin() && after[-1].step->device == row.step->device)
      row.previous_end = after[-1].step->span.end;
  }
  return rows;
}

std::optional<Timestamp> at(std::optional<Nanos> time) {
  return time ? std::optional(Timestamp{*time}) : std::nullopt;
}

std::optional<Duration> between(std::optional<Nanos> start, std::optional<Nanos> end) {
  return start && end ? std::optional(Duration{*end - *start}) : std::nullopt;
}

}  // namespace

Table step_trace(const SharedProfile& shared) {
  TableOf<Row> table("step_trace", "Every iteration of a graph model, and every marked step",
                     make_rows(*shared));
  table.add({"Device_id", "The device"}, [](const Row& row) { return row.step->device; })
      .add({"Iteration ID", "The iteration or step"}, [](const Row& row) { return row.step->id; })
      .add({"FP Start(us)", "When its forward pass began"},
           [](const Row& row) { return at(row.step->forward_start); })
      .add({"BP End(us)", "When its backward pass ended"},
           [](const Row& row) { return at(row.step->backward_end); })
      .add({"Iteration End(us)", "When it ended"},
           [](const Row& row) { return Timestamp{row.step->span.end}; })
      .add({"Iteration Time(us)", "How long it took"},
           [](const Row& row) { return Duration{row.step->span.length()}; })
      .add({"FP to BP Time(us)", "Both passes"},
           [](const Row& row) { return between(row.step->forward_start, row.step->backward_end); })
      .add({"Iteration Refresh(us)", "From the backward pass to its end"},
           [](const Row& row) { return between(row.step->backward_end, row.step->span.end); })
      .add({"Data Aug Bound(us)", "From the previous iteration to its forward pass"},
           [](const Row& row) { return between(row.previous_end, row.step->forward_start); })
      .add({"Model ID", "The graph model"}, [](const Row& row) { return unless_none(row.step->model); });

  std::size_t most = 0;
  for (const Step& step : shared->steps) most = std::max(most, step.reductions.size());
  for (std::size_t index = 0; index < most; ++index) {
    const auto edge = [index](const Row& row, Nanos Interval::* which) {
      return index < row.step->reductions.size() ? std::optional(row.step->reductions[index].*which)
                                                 : std::nullopt;
    };
    // The vendor repeats the two names, which no reader that goes by name can follow.
    const std::string number = index == 0 ? "" : ' ' + std::to_string(index + 1);
    table
        .add({"Reduce Start" + number + "(us)", "When an all-reduce began"},
             [edge](const Row& row) { return at(edge(row, &Interval::start)); })
        .add({"Reduce Duration" + number + "(us)", "How long it took"}, [edge](const Row& row) {
          return between(edge(row, &Interval::start), edge(row, &Interval::end));
        });
  }
  return table.table().keep(shared);
}

}  // namespace npuscope::profile
