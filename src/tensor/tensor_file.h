#pragma once

#include <filesystem>

#include "io/output.h"
#include "tensor/tensor.h"

// Readers touch only the header, and throw an input error with the file and the cause.
namespace npuscope {

// A .npy or a .pt file, told apart by content.
Tensor read_tensor_file(const std::filesystem::path& path);
Tensor read_npy(const TensorBytes& file);
// The pickle inside is read as data: nothing that it names is imported or run.
Tensor read_pt(const TensorBytes& file);

struct NpyHeader {
  DType dtype;
  Shape shape;
  std::size_t data_offset;
  bool is_fortran;
  bool is_big_endian;
};
// Needs only the start of the file. The shape is not yet checked: see `element_count`.
NpyHeader read_npy_header(const TensorBytes& file);

// Row-major and little-endian. Types that NumPy lacks are widened to float32 or complex64.
void write_npy(OutputSet& outputs, const std::filesystem::path& path, const Tensor& tensor);
// What precedes the row-major elements in a .npy file, for a type that NumPy has.
std::string npy_header(DType dtype, const Shape& shape);

}  // namespace npuscope
