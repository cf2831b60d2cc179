#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "base/parallel.h"
#include "tensor/kernels.h"
#include "tensor/tensor.h"
#include "tensor/widen.h"

// How every pass walks a tensor: in pieces that go to threads, and within those in blocks.
namespace npuscope {

// The same region of one or more tensors.
using Piece = std::vector<Tensor>;

// Cuts tensors of one shape alike, in any order of elements, so that each piece touches few pages of each.
std::vector<Piece> cut_into_pieces(Piece whole);

// Hands over the row-major elements a part at a time, releasing each part afterwards.
void for_row_major_parts(const Tensor& tensor, const std::function<void(std::string_view)>& visit);

// Merges `measure(piece)` over all pieces in a fixed order, releasing each piece afterwards.
template <class Measure>
auto measure_pieces(Piece whole, Measure measure) {
  const std::vector<Piece> pieces = cut_into_pieces(std::move(whole));
  if (pieces.size() == 1) return measure(pieces.front());
  std::vector<decltype(measure(pieces.front()))> results(pieces.size());
  parallel_for(pieces.size(), [&](std::size_t index) {
    results[index] = measure(pieces[index]);
    for (const Tensor& tensor : pieces[index]) tensor.release();
  });
  for (std::size_t index = 1; index < results.size(); ++index) results.front().merge(results[index]);
  return results.front();
}

template <class Number>
class BlockReader {
 public:
  explicit BlockReader(const Tensor& tensor) : BlockReader(tensor, 0, tensor.count()) {}
  // Of a range of row-major positions.
  BlockReader(const Tensor& tensor, std::int64_t begin, std::int64_t end)
      : tensor_(tensor), position_(begin), end_(end) {}

  // Loads the next block; false after the last.
  bool advance() {
    block_.size = std::min<std::int64_t>(kBlockSize, end_ - position_);
    if (block_.size == 0) return false;
    Number* const values = block_.values.data();
    widen(tensor_.dtype(), tensor_.elements(position_, block_.size, scratch_), values);
    std::fill(values + block_.size, values + block_.padded_size(), std::numeric_limits<Number>::quiet_NaN());
    position_ += block_.size;
    return true;
  }
  Block<Number>& block() { return block_; }

 private:
  Block<Number> block_;
  const Tensor& tensor_;
  std::int64_t position_;
  std::int64_t end_;
  std::string scratch_;
};

}  // namespace npuscope
