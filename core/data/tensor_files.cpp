#include "core/data/tensor_files.h"

#include "core/base/error.h"

namespace cs {

std::vector<NamedValue> readTensorFile(const std::string& path) {
  const ByteSource source = ByteSource::open(path);
  const Bytes head = source.head(8);
  if (head.text().starts_with("PK")) return readNpz(source);
  require(head.text().starts_with("\x93NUMPY"), "not a .npy or .npz file");
  return {{"", parseNpy(source.readAll())}};
}

}  // namespace cs
