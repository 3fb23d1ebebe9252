#include "core/data/tensor_export.h"

#include <algorithm>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/file_names.h"
#include "core/base/text.h"
#include "core/data/hdf5_records.h"
#include "core/ir/convert.h"
#include "core/ir/tensor_list.h"

namespace cs {
namespace {

constexpr std::string_view kSingleArrayExtensions[] = {".npy", ".csv", ".txt", ".bin", ".raw"};

bool holdsOneArray(const std::string& path) {
  return std::ranges::count(kSingleArrayExtensions, extensionOf(path)) > 0;
}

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

std::vector<std::string> archiveExtensions() { return {".npz", ".zip", ".h5", ".hdf5"}; }

std::vector<std::string> tensorExtensions() {
  std::vector<std::string> extensions = archiveExtensions();
  for (const std::string_view each : kSingleArrayExtensions) extensions.emplace_back(each);
  return extensions;
}

void requireRoomFor(const std::string& path, int64_t arrays) {
  require(arrays == 1 || !holdsOneArray(path),
          "{}: a {} file holds one array, and there are {}; name it .npz or .h5", path,
          extensionOf(path), arrays);
}

void exportValues(const std::string& path, const std::vector<NamedValue>& values) {
  requireExtension(path, tensorExtensions());
  requireRoomFor(path, std::ssize(values));
  if (holdsOneArray(path)) return exportValue(path, visibleElements(values[0].value));
  formatByName(path) == DataFormat::Hdf5 ? writeHdf5Records(path, {values})
                                         : writeNpz(path, values);
}

}  // namespace cs
