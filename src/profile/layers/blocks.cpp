#include "profile/layers/blocks.h"

#include <utility>

#include "base/hash_map.h"

namespace npuscope::profile {

namespace {

// Of queries, keys and values.
constexpr int kProjections = 3;

class BlockReader {
 public:
  BlockReader(const Kernels& kernels, Direction direction, std::vector<Block>& blocks)
      : kernels_(kernels), is_backward_(direction == Direction::backward), blocks_(blocks) {}

  void read(Row row) {
    const OpClass& kernel = kernels_[row];
    if (kernels_.norm(row) == (is_backward_ ? NormMark::backward : NormMark::forward)) {
      finish();
      open_.has_norm = true;
      open_.block.first = row;
    } else if (!is_backward_ && kernels_.is_backward(row)) {
      finish();
      is_detached_ = true;
    } else if (kernel.is_matmul()) {
      read_matmul(row);
    } else {
      // A sum, so that the order does not matter. Only later micro-batches add to their gradients.
      if (open_.has_matmul && kernel.arithmetic != Arithmetic::add &&
          !kernels_.is_beside(row, open_.block.first_matmul)) {
        open_.signature += Hash()(kernel.type);
      }
      if (kernel.is_backward == is_backward_) read_landmark(row, kernel.kind);
      open_.has_sum |= open_.has_matmul && kernel.arithmetic == Arithmetic::sum;
      // An unfused loss shows only by its sums, and by the pipeline moving on after them.
      open_.block.is_output |= !is_backward_ && open_.has_sum && kernel.is_point_to_point();
    }
  }

  void finish() {
    Block& block = open_.block;
    // Only attention can lack a norm: in a post-norm model, or where a frozen input needs no gradient.
    if (open_.has_matmul && (open_.has_norm || block.has_attention)) {
      if (!open_.has_norm)
        block.first = is_backward_ ? block.first_matmul : projections_before(open_.attention);
      block.is_output = block.is_output && !block.has_attention && !block.activation;
      block.is_detached = std::exchange(is_detached_, false);
      blocks_.push_back(block);
    }
    open_ = {};
  }

 private:
  struct OpenBlock {
    Block block;
    bool has_norm = false;
    bool has_matmul = false;
    bool has_sum = false;
    Row attention = 0;
    // Seen since the last matmul.
    bool after_attention = false;
    bool after_softmax = false;
    std::optional<Row> activation;
    std::uint64_t signature = 0;
  };

  // Without a norm to go by, attention starts with its projections. Earlier matmuls may be a backward pass's.
  Row projections_before(Row attention) const {
    Row first = attention;
    for (int count = 0; count < kProjections; ++count) {
      first = kernels_.last({open_.block.first_matmul, first}, kernels_.matmul()).value_or(first);
    }
    return first;
  }

  void read_attention(Row row) {
    if (!open_.block.has_attention) open_.attention = row;
    open_.block.has_attention = open_.after_attention = true;
    open_.block.activation = open_.activation = std::nullopt;
  }

  void read_matmul(Row row) {
    Block& block = open_.block;
    if (!std::exchange(open_.has_matmul, true)) block.first_matmul = row;
    if (std::exchange(open_.after_attention, false)) block.projection = row;
    // A softmax between two matmuls is unfused attention, unless it picks experts.
    if (std::exchange(open_.after_softmax, false) && !block.has_experts && !block.activation)
      read_attention(block.last_matmul);
    if (open_.activation) block.activation = std::exchange(open_.activation, std::nullopt);
    block.last_matmul = row;
    block.signature = ++open_.signature;
  }

  void read_landmark(Row row, OpKind kind) {
    // A convolution along the sequence marks the layers that mix tokens by a recurrence.
    if (kind == OpKind::attention || (kind == OpKind::convolution && open_.has_matmul)) {
      read_attention(row);
    } else if (kind == OpKind::softmax) {
      open_.after_softmax = open_.has_matmul;
    } else if (kind == OpKind::activation || kind == OpKind::routing) {
      // Routing also follows the experts' last matmul, so it counts only until an activation is found.
      if (kind == OpKind::activation || !open_.block.activation) open_.activation = row;
      open_.block.has_experts |= kind == OpKind::routing;
    } else if (kind == OpKind::embedding || kind == OpKind::loss) {
      open_.block.is_output |= open_.has_matmul;
      open_.activation = std::nullopt;
      open_.after_softmax = false;
    }
  }

  const Kernels& kernels_;
  bool is_backward_;
  std::vector<Block>& blocks_;
  OpenBlock open_;
  bool is_detached_ = true;
};

}  // namespace

void read_blocks(const Kernels& kernels, Rows rows, Direction direction, std::vector<Block>& blocks) {
  BlockReader reader(kernels, direction, blocks);
  for (Row offset = 0; offset < rows.size(); ++offset) {
    reader.read(direction == Direction::backward ? rows.end - 1 - offset : rows.begin + offset);
  }
  reader.finish();
}

}  // namespace npuscope::profile
