#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profile/layers/kernels.h"

// Cuts a stretch of rows at its norms. A backward pass is read from its end, which gives it the grammar of a
// forward pass: "first", "last" and "after" below are in the order of reading.
namespace npuscope::profile {

// The kernels from one norm to the next, if there is a matmul or attention among them.
struct Block {
  // Its norm, else its first matmul.
  Row first = 0;
  Row first_matmul = 0;
  Row last_matmul = 0;
  // The last activation, or routing, that a matmul follows and no attention does. It makes the block an MLP.
  std::optional<Row> activation;
  // The matmul after attention.
  std::optional<Row> projection;
  bool has_attention = false;
  bool has_experts = false;
  // An embedding or a loss follows its matmuls, so it is an output layer.
  bool is_output = false;
  // Nothing ties it to the block before.
  bool is_detached = false;
  // Equal for blocks that run the same kernels from their first matmul to their last.
  std::uint64_t signature = 0;
};

// Appends the blocks of `rows`.
void read_blocks(const Kernels& kernels, Rows rows, Direction direction, std::vector<Block>& blocks);

}  // namespace npuscope::profile
