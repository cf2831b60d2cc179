#include "synth/msprobe_files.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "tensor/statistics.h"
#include "tensor/tensor_file.h"

namespace npuscope::synth {

namespace {

std::string json_number(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  return fmt::format(number == std::floor(number) ? fmt::runtime("{:.1f}") : fmt::runtime("{}"), number);
}

void add_to_list(std::string& list, std::string_view item) {
  list.append(list.empty() ? "" : ",").append(item);
}

}  // namespace

float round_to_bfloat16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return std::isnan(value) ? value : std::bit_cast<float>((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000);
}

MsprobeFiles::MsprobeFiles(std::filesystem::path folder, Settings settings, OutputSet& outputs)
    : folder_(std::move(folder)), settings_(std::move(settings)), outputs_(outputs) {}

std::string MsprobeFiles::add(const Call& call) {
  const bool has_modules = settings_.level != "L1";
  if (call.is_module && !has_modules) return {};
  const std::string name =
      call.is_module ? call.op + ".forward.0" : fmt::format("{}.{}.forward", call.op, calls_[call.op]++);
  add_to_list(entries_, fmt::format("\n  \"{}\": {{\n   \"input_args\": [", name));
  for (std::size_t index = 0; index < call.inputs.size(); ++index) {
    add_tensor(*call.inputs[index], fmt::format("{}.input.{}", name, index), index == 0);
  }
  std::string keywords;
  for (const auto& [key, value] : call.keywords) {
    add_to_list(keywords,
                fmt::format("\n    \"{}\": {{\n     \"type\": \"float\",\n     \"value\": {}\n    }}", key,
                            json_number(value)));
  }
  entries_ += fmt::format("\n   ],\n   \"input_kwargs\": {{{}}},\n   \"output\": [", keywords);
  add_tensor(*call.output, name + ".output.0", true);
  entries_ += "\n   ]\n  }";

  if (has_modules) {
    add_to_list(parents_,
                fmt::format("\n \"{}\": {}", name, call.parent.empty() ? "null" : '"' + call.parent + '"'));
  }
  add_to_list(names_by_source_[call.source], fmt::format("\n   \"{}\"", name));
  return name;
}

void MsprobeFiles::add_tensor(const Matrix& matrix, const std::string& name, bool is_first) {
  const Tensor tensor(TensorBytes::borrowed(matrix.values.data(), matrix.values.size() * sizeof(float)),
                      DType::float32, {matrix.rows, matrix.columns});
  const auto [max, min, mean, norm] = tensor_statistics(tensor).with_non_finite();
  const auto text = [&](double statistic) {
    const auto narrow = static_cast<float>(statistic);
    return json_number(settings_.dtype == "bfloat16" ? round_to_bfloat16(narrow) : narrow);
  };
  entries_ += fmt::format(R"({}
    {{
     "type": "torch.Tensor",
     "dtype": "torch.{}",
     "shape": [
      {},
      {}
     ],
     "Max": {},
     "Min": {},
     "Mean": {},
     "Norm": {},
     "requires_grad": true)",
                          is_first ? "" : ",", settings_.dtype, matrix.rows, matrix.columns, text(max),
                          text(min), text(mean), text(norm));
  if (settings_.saves_tensors) {
    entries_ += fmt::format(",\n     \"data_name\": \"{}.npy\"", name);
    write_npy(outputs_, folder_ / "dump_tensor_data" / (name + ".npy"), tensor);
  }
  entries_ += "\n    }";
}

void MsprobeFiles::finish() {
  write_file(outputs_, folder_ / "dump.json",
             fmt::format("{{\n \"task\": \"{}\",\n \"level\": \"{}\",\n \"framework\": \"pytorch\",\n"
                         " \"dump_data_dir\": null,\n \"data\": {{{}\n }}\n}}",
                         settings_.saves_tensors ? "tensor" : "statistics", settings_.level, entries_));
  write_file(outputs_, folder_ / "construct.json", fmt::format("{{{}\n}}", parents_));
  std::string stacks;
  std::size_t number = 0;
  for (const auto& [source, names] : names_by_source_) {
    add_to_list(stacks,
                fmt::format("\n \"{}\": [\n  [{}\n  ],\n  [\n   \"File made_up/model.py, {}\",\n"
                            "   \"File made_up/train.py, line 41, in main, \\n y = model(x)\"\n  ]\n ]",
                            number++, names, source));
  }
  write_file(outputs_, folder_ / "stack.json", fmt::format("{{{}\n}}", stacks));
}

}  // namespace npuscope::synth
