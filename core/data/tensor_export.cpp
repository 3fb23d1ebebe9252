#include "core/data/tensor_export.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/npy.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

void writeTable(AtomicFile& file, const Value& value) {
  constexpr size_t kBufferBytes = 1 << 20;
  const int64_t columns = value.type().rank() > 1 ? value.type().dim(-1) : 1;
  std::string text;
  for (int64_t i = 0, count = value.count(); i < count; ++i) {
    text += formatElement(value, i);
    text += (i + 1) % columns == 0 ? '\n' : ',';
    if (text.size() < kBufferBytes) continue;
    file.write(text);
    text.clear();
  }
  file.write(text);
}

}  // namespace

void exportValue(const std::string& path, const Value& value) {
  const std::string extension = extensionOf(path);
  if (extension == ".npy") return writeNpy(path, value);
  require(value.dtype() != DType::String, "{}: strings can only be exported as .npy", path);
  if (extension == ".bin" || extension == ".raw") return writeFile(path, value.bytes().text());
  require(extension == ".csv" || extension == ".txt", "{}: the name must end in .npy, .csv or .bin",
          path);
  writeFile(path, [&](AtomicFile& file) { writeTable(file, value); });
}

}  // namespace cs
