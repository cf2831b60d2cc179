#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "tensor/tensor_bytes.h"

namespace npuscope {

// Finds the members of an uncompressed ZIP or ZIP64 archive in place. libzip can only copy them out.
class ZipMembers {
 public:
  // Throws an input error if the archive's directory is missing or damaged.
  explicit ZipMembers(TensorBytes archive);

  // `name` leaves out the top folder. Throws an input error if the member is compressed or cut short.
  std::optional<TensorBytes> find(std::string_view name) const;

 private:
  struct Member {
    std::string_view name;
    bool is_stored;
    std::uint64_t size;
    std::uint64_t header_offset;
  };
  TensorBytes archive_;
  std::vector<Member> members_;
};

}  // namespace npuscope
