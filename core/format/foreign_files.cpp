#include "core/format/foreign_files.h"

#include <algorithm>

#include "core/base/text.h"

namespace cs {

bool looksLikeText(std::string_view head) {
  return std::ranges::none_of(head, [](unsigned char c) { return c < '\t'; });
}

std::string_view describeForeignFile(std::string_view head) {
  constexpr std::pair<std::string_view, std::string_view> kByPrefix[] = {
      {"version https://git-lfs", "it is a Git LFS pointer; run `git lfs pull` to get the model"},
      {"\x89HDF", "it is an HDF5 file, such as a Keras model; convert it to TFLite first"},
      {"\x93NUMPY", "it is a NumPy array; pass it as an input instead"},
      {"\x1f\x8b", "it is compressed with gzip; unpack it first"},
      {"GGUF", "it is a GGUF model"},
      {"\x89PNG", "it is a PNG image"},
      {"\xff\xd8\xff", "it is a JPEG image"},
      {"\xff\xfe", "it is UTF-16 text; save a C array as UTF-8"},
      {"\x08", "it looks like a protocol buffer, such as an ONNX model; convert it first"},
  };
  if (head.empty()) return "the file is empty";
  for (const auto& [prefix, description] : kByPrefix) {
    if (head.starts_with(prefix)) return description;
  }
  if (!looksLikeText(head)) return "bytes 4 to 7 are neither CIR0 nor TFL3";
  if (lowerCase(head).find("<html") != std::string::npos) {
    return "it is an HTML page, probably saved in place of a download";
  }
  return "it is text without a C array that holds a model";
}

}  // namespace cs
