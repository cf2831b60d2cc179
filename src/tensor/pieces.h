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

// Holds a piece's share of the memory that all threads together may have mapped, waiting for it if need
// be. At its end the piece's pages are released.
class ResidentPiece {
 public:
  explicit ResidentPiece(const Piece& piece);
  ResidentPiece(const ResidentPiece&) = delete;
  ResidentPiece& operator=(const ResidentPiece&) = delete;
  ~ResidentPiece();

 private:
  const Piece& piece_;
  std::size_t bytes_ = 0;
};

// Hands over the row-major elements a part at a time, releasing each part afterwards.
void for_row_major_parts(const Tensor& tensor, const std::function<void(std::string_view)>& visit);

// Merges `measure(piece)` over all pieces in a fixed order.
template <class Measure>
auto measure_pieces(Piece whole, Measure measure) {
  const std::vector<Piece> pieces = cut_into_pieces(std::move(whole));
  const auto measure_piece = [&](std::size_t index) {
    const ResidentPiece resident(pieces[index]);
    return measure(pieces[index]);
  };
  if (pieces.size() == 1) return measure_piece(0);
  std::vector<decltype(measure_piece(0))> results(pieces.size());
  parallel_for(pieces.size(), [&](std::size_t index) { results[index] = measure_piece(index); });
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
    const std::string_view elements = take_elements();
    if (!elements.empty()) load(elements);
    return !elements.empty();
  }
  // The two halves of `advance`.
  std::string_view take_elements() {
    if (fetched_.empty()) {
      const std::int64_t count = std::min(kFetchedElements, end_ - position_);
      fetched_ = tensor_.elements(position_, count, scratch_);
      position_ += count;
    }
    const std::string_view elements = fetched_.substr(0, kBlockSize * element_size_);
    fetched_.remove_prefix(elements.size());
    return elements;
  }
  void load(std::string_view elements) {
    block_.size = elements.size() / element_size_;
    Number* const values = block_.values.data();
    widen(tensor_.dtype(), elements, values);
    std::fill(values + block_.size, values + block_.padded_size(), std::numeric_limits<Number>::quiet_NaN());
  }
  Block<Number>& block() { return block_; }

 private:
  // Several rows at once, which makes a transposed tensor much cheaper to gather.
  static constexpr std::int64_t kFetchedElements = 16 * kBlockSize;

  Block<Number> block_;
  const Tensor& tensor_;
  std::int64_t position_;
  std::int64_t end_;
  std::size_t element_size_ = element_size(tensor_.dtype());
  std::string_view fetched_;
  std::string scratch_;
};

}  // namespace npuscope
