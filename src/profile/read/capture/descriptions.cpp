#include "profile/read/capture/descriptions.h"

#include <fmt/format.h>

#include <array>

namespace npuscope::profile::capture {

namespace {

constexpr std::uint32_t kInputSide = 0;
constexpr std::uint32_t kOutputSide = 1;
using Dimensions = std::array<std::int32_t, 8>;

// Unused dimensions are 0. A 0 before a used one is real, and a dynamic dimension is -1.
void append_shape(fmt::memory_buffer& text, const Dimensions& dimensions) {
  std::size_t rank = dimensions.size();
  while (rank > 0 && dimensions[rank - 1] == 0) --rank;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (axis > 0) text.push_back(',');
    const fmt::format_int digits(dimensions[axis]);
    text.append(digits.data(), digits.data() + digits.size());
  }
}

}  // namespace

Descriptions::Descriptions(Names& names, std::vector<OpInfo>& infos)
    : names_(names),
      infos_(infos),
      static_(names.strings().intern("static")),
      dynamic_(names.strings().intern("dynamic")),
      no_(names.strings().intern("NO")),
      yes_(names.strings().intern("YES")) {}

OpInfo Descriptions::of_node(const NodeFacts& facts) {
  OpInfo info{names_.of_hash(facts.name_hash), names_.of_hash(facts.type_hash), cores_(facts.core),
              facts.is_dynamic ? dynamic_ : static_, facts.is_hf32 ? yes_ : no_};
  set_blocks(info, facts.blocks);
  return info;
}

void Descriptions::set_tensors(OpInfo& info, StringId bytes, const StringPool& pool) {
  tensors_.resize(pool.size());
  Tensors& known = tensors_[static_cast<std::size_t>(bytes)];
  if (!known.is_known)
    known = {spell_tensors(pool[bytes], kInputSide), spell_tensors(pool[bytes], kOutputSide), true};
  info.inputs = known.inputs;
  info.outputs = known.outputs;
}

void Descriptions::set_tensors(OpInfo& info, std::string_view bytes) {
  info.inputs = spell_tensors(bytes, kInputSide);
  info.outputs = spell_tensors(bytes, kOutputSide);
}

std::uint32_t Descriptions::store(const OpInfo& info) {
  const auto [entry, is_new] = indexes_.try_emplace(info, infos_.size());
  if (is_new) infos_.push_back(info);
  return entry->second;
}

TensorList Descriptions::spell_tensors(std::string_view bytes, std::uint32_t side) {
  StringPool& strings = names_.strings();
  std::array<fmt::memory_buffer, 3> texts;
  auto& [shapes, types, formats] = texts;
  ByteCursor cursor(bytes);
  while (const auto tensor = cursor.record<kTensorBytes>()) {
    if (tensor->get<std::uint32_t, 0>() != side) continue;
    append_shape(shapes, tensor->get<Dimensions, 12>());
    types.append(strings[data_types_(tensor->get<std::uint32_t, 8>())]);
    formats.append(strings[formats_(tensor->get<std::uint32_t, 4>())]);
    for (auto& text : texts) text.push_back(';');
  }
  if (types.size() == 0) return {};
  const auto intern = [&](const fmt::memory_buffer& text) {
    return strings.intern({text.data(), text.size() - 1});
  };
  return {intern(shapes), intern(types), intern(formats)};
}

void set_blocks(OpInfo& info, std::uint32_t block_word) {
  info.blocks = block_word & 0xFFFF;
  info.mix_blocks = info.blocks * (block_word >> 16);
}

}  // namespace npuscope::profile::capture
