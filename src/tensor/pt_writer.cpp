#include "tensor/pt_writer.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <limits>

namespace npuscope {

namespace {

// Appends integers in little-endian order, each as wide as its type.
template <class... Integers>
void put(std::string& out, Integers... numbers) {
  (out.append(reinterpret_cast<const char*>(&numbers), sizeof(numbers)), ...);
}

// Writes the few opcodes of pickle protocol 2 that describe a tensor.
class PickleText {
 public:
  void name(std::string_view module, std::string_view name) {
    text_ += fmt::format("c{}\n{}\n", module, name);
  }
  void begin_tuple() { text_ += '('; }
  void end_tuple() { text_ += 't'; }
  void empty_tuple() { text_ += ')'; }
  void call() { text_ += 'R'; }
  void persistent_id() { text_ += 'Q'; }
  void false_value() { text_ += '\x89'; }
  void string(std::string_view value) {
    put(text_, 'X', static_cast<std::uint32_t>(value.size()));
    text_ += value;
  }
  void integer(std::int64_t value) {
    if (value <= std::numeric_limits<std::int32_t>::max()) {
      put(text_, 'J', static_cast<std::int32_t>(value));
    } else {
      put(text_, '\x8a', static_cast<char>(sizeof(value)), value);
    }
  }
  void integers(const Shape& values) {
    begin_tuple();
    for (const std::int64_t value : values) integer(value);
    end_tuple();
  }
  std::string finish() const { return text_ + '.'; }

 private:
  std::string text_ = "\x80\x02";
};

// Newer types have no class; they are stored as bytes, with the type named apart.
std::string_view storage_class(DType dtype) {
  using enum DType;
  static constexpr std::array<std::pair<DType, std::string_view>, 12> kClasses = {
      {{boolean, "BoolStorage"},
       {int8, "CharStorage"},
       {uint8, "ByteStorage"},
       {int16, "ShortStorage"},
       {int32, "IntStorage"},
       {int64, "LongStorage"},
       {float16, "HalfStorage"},
       {bfloat16, "BFloat16Storage"},
       {float32, "FloatStorage"},
       {float64, "DoubleStorage"},
       {complex64, "ComplexFloatStorage"},
       {complex128, "ComplexDoubleStorage"}}};
  const auto* found = std::ranges::find(kClasses, dtype, &std::pair<DType, std::string_view>::first);
  return found == kClasses.end() ? "" : found->second;
}

std::string tensor_pickle(DType dtype, const Shape& shape, std::uint64_t size) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  const std::string_view storage = storage_class(dtype);
  const bool is_typed = !storage.empty();

  PickleText pickle;
  pickle.name("torch._utils", is_typed ? "_rebuild_tensor_v2" : "_rebuild_tensor_v3");
  pickle.begin_tuple();
  pickle.begin_tuple();
  pickle.string("storage");
  pickle.name(is_typed ? "torch" : "torch.storage", is_typed ? storage : "UntypedStorage");
  pickle.string("0");
  pickle.string("cpu");
  pickle.integer(static_cast<std::int64_t>(is_typed ? size / element_size(dtype) : size));
  pickle.end_tuple();
  pickle.persistent_id();
  pickle.integer(0);
  pickle.integers(shape);
  pickle.integers(strides);
  pickle.false_value();
  pickle.name("collections", "OrderedDict");
  pickle.empty_tuple();
  pickle.call();
  if (!is_typed) pickle.name("torch", dtype == DType::float8_e8m0 ? "float8_e8m0fnu" : dtype_name(dtype));
  pickle.end_tuple();
  pickle.call();
  return pickle.finish();
}

// An uncompressed archive. It is always ZIP64, so that small and huge tensors take the same path.
class ZipLayout {
 public:
  // Returns the header that precedes the member's bytes, padded so that they can be mapped in place.
  std::string add(std::string_view name, std::uint64_t size, std::uint32_t crc) {
    const auto put_common = [&](std::string& out, std::size_t extra_size) {
      put(out, kZip64Version, /* flags, method and time */ U16(), U16(), U16(), kFirstDate, crc, kInZip64,
          kInZip64, static_cast<U16>(name.size()), static_cast<U16>(extra_size));
    };
    const std::size_t unpadded = offset_ + kLocalHeaderSize + name.size() + kLocalExtraSize;
    const std::size_t padding = (kAlignment - unpadded % kAlignment) % kAlignment;
    std::string header = "PK\3\4";
    put_common(header, kLocalExtraSize + padding);
    header += name;
    put(header, kZip64Field, U16(2 * sizeof(size)), size, size, kPaddingField, static_cast<U16>(padding));
    header.append(padding, '\0');

    directory_ += "PK\1\2";
    put(directory_, kZip64Version);
    put_common(directory_, kDirectoryExtraSize);
    put(directory_, /* comment, disk and attributes */ U16(), U16(), U16(), U32(), kInZip64);
    directory_ += name;
    put(directory_, kZip64Field, U16(3 * sizeof(size)), size, size, offset_);

    offset_ += header.size() + size;
    ++count_;
    return header;
  }

  std::string add(std::string_view name, const std::string& bytes) {
    return add(name, bytes.size(), crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size())) +
           bytes;
  }

  std::string finish() const {
    const std::uint64_t size = directory_.size();
    std::string end = directory_ + "PK\6\6";
    put(end, kZip64EndSize, kZip64Version, kZip64Version, /* disks */ U32(), U32(), count_, count_, size,
        offset_);
    end += "PK\6\7";
    put(end, U32(), offset_ + size, /* disks */ U32(1));
    end += "PK\5\6";
    put(end, U16(), U16(), static_cast<U16>(count_), static_cast<U16>(count_), kInZip64, kInZip64, U16());
    return end;
  }

 private:
  using U16 = std::uint16_t;
  using U32 = std::uint32_t;
  static constexpr U16 kZip64Version = 45;
  static constexpr U16 kZip64Field = 1;
  static constexpr U16 kPaddingField = 0x4246;
  // 1 January 1980, so that equal tensors give equal files.
  static constexpr U16 kFirstDate = 0x21;
  static constexpr U32 kInZip64 = 0xFFFFFFFF;
  static constexpr std::uint64_t kZip64EndSize = 44;
  static constexpr std::size_t kLocalHeaderSize = 30;
  static constexpr std::size_t kLocalExtraSize = 24;
  static constexpr std::size_t kDirectoryExtraSize = 28;
  static constexpr std::size_t kAlignment = 64;

  std::string directory_;
  std::uint64_t offset_ = 0;
  std::uint64_t count_ = 0;
};

}  // namespace

PtWrapping pt_wrapping(DType dtype, const Shape& shape, std::uint64_t size, std::uint32_t crc32) {
  ZipLayout archive;
  PtWrapping wrapping;
  wrapping.before = archive.add("tensor/data.pkl", tensor_pickle(dtype, shape, size));
  wrapping.before += archive.add("tensor/byteorder", "little");
  wrapping.before += archive.add("tensor/version", "3\n");
  wrapping.before += archive.add("tensor/data/0", size, crc32);
  wrapping.after = archive.finish();
  return wrapping;
}

}  // namespace npuscope
