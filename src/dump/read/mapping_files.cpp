#include "dump/read/mapping_files.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "base/error.h"
#include "base/mapped_file.h"

namespace npuscope::dump {

namespace {

constexpr std::size_t kLargestFile = 256 << 20;

void expect(bool holds, const YAML::Node& node) {
  if (!holds) throw YAML::Exception(node.Mark(), "this is not of the expected form");
}

template <class Read>
void read_yaml(const std::filesystem::path& path, std::string_view form, Read read) {
  if (path.empty()) return;
  const MappedFile file(path);
  if (file.size() > kLargestFile) throw input_error(path, "is larger than 256 MiB, the limit for a mapping");
  try {
    const YAML::Node root = YAML::Load(std::string(file.bytes()));
    if (!root.IsNull()) read(root);
  } catch (const YAML::Exception& error) {
    throw input_error(path, fmt::format("line {}: {}; write {}", error.mark.line + 1, error.msg, form));
  }
}

Renames renames_of(const YAML::Node& node) {
  expect(node.IsMap() || node.IsNull(), node);
  Renames renames;
  for (const auto& pair : node) {
    expect(pair.first.IsScalar() && pair.second.IsScalar() && !pair.first.Scalar().empty(), pair.first);
    renames.emplace_back(pair.first.Scalar(), pair.second.Scalar());
  }
  return renames;
}

void read_positions(const YAML::Node& api, const std::string& key, std::string_view side,
                    Mapping::Api& into) {
  const YAML::Node from = api["ms_" + key];
  const YAML::Node to = api["pt_" + key];
  if (!from && !to) return;
  expect(from && to && from.size() == to.size() && !from.IsScalar(), api);
  for (std::size_t index = 0; index < from.size(); ++index) {
    into.slots[fmt::format("{}.{}", side, from[index].Scalar())] =
        fmt::format("{}.{}", side, to[index].Scalar());
  }
}

}  // namespace

Mapping read_mapping(const MappingFiles& files) {
  Mapping mapping;
  read_yaml(files.data, "lines of `target row name: golden row name`",
            [&](const YAML::Node& root) { mapping.data = renames_of(root); });
  read_yaml(files.cell, "lines of `target.path.Class: golden.path.Class`",
            [&](const YAML::Node& root) { mapping.cells = renames_of(root); });
  read_yaml(files.layer, "`Class:` and below it indented lines of `target child: golden child`",
            [&](const YAML::Node& root) {
              expect(root.IsMap(), root);
              for (const auto& layer : root) mapping.layers[layer.first.Scalar()] = renames_of(layer.second);
            });
  read_yaml(files.api, "a list of `ms_api` and `pt_api`, with `ms_args` and `pt_args` of equal length",
            [&](const YAML::Node& root) {
              expect(root.IsSequence(), root);
              for (const YAML::Node& api : root) {
                expect(api.IsMap() && api["ms_api"] && api["pt_api"], api);
                Mapping::Api& mapped = mapping.apis[api["ms_api"].Scalar()];
                mapped.golden_op = api["pt_api"].Scalar();
                read_positions(api, "args", "input", mapped);
                // The vendor's manual and its code differ in this spelling.
                read_positions(api, "output", "output", mapped);
                read_positions(api, "outputs", "output", mapped);
              }
            });
  return mapping;
}

}  // namespace npuscope::dump
