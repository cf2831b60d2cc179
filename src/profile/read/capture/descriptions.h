#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/hash_map.h"
#include "profile/profile.h"
#include "profile/read/capture/enumerations.h"
#include "profile/read/capture/host_records.h"
#include "profile/read/capture/names.h"

namespace npuscope::profile::capture {

// Makes operators' descriptions, and stores each distinct one once.
class Descriptions {
 public:
  Descriptions(Names& names, std::vector<OpInfo>& infos);

  OpInfo of_node(const NodeFacts& facts);
  // `bytes` is an id in `pool`, whose every text is a run of raw tensors.
  void set_tensors(OpInfo& info, StringId bytes, const StringPool& pool);
  void set_tensors(OpInfo& info, std::string_view bytes);

  // Its index in the profile's descriptions.
  std::uint32_t store(const OpInfo& info);

 private:
  struct Tensors {
    TensorList inputs;
    TensorList outputs;
    bool is_known = false;
  };

  TensorList spell_tensors(std::string_view bytes, std::uint32_t side);

  Names& names_;
  std::vector<OpInfo>& infos_;
  HashMap<OpInfo, std::uint32_t> indexes_;
  std::vector<Tensors> tensors_;
  NameCache cores_{op_core_name, names_.strings()};
  NameCache data_types_{data_type_name, names_.strings()};
  NameCache formats_{format_name, names_.strings()};
  StringId static_;
  StringId dynamic_;
  StringId no_;
  StringId yes_;
};

void set_blocks(OpInfo& info, std::uint32_t block_word);

}  // namespace npuscope::profile::capture
