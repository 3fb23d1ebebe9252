#include "core/analysis/compare/reference.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/data_set.h"
#include "core/format/model_file.h"

namespace cs {
namespace {

std::string withoutExtension(const std::string& file) {
  const std::string extension = extensionOf(file);
  const bool isKnown = extension == ".npy" || extension == ".bin" || extension == ".raw";
  return isKnown ? file.substr(0, file.size() - extension.size()) : file;
}

std::vector<ReferenceTensor> readDump(const std::string& path) {
  const DataSetPtr files = openDataSet(path);
  std::vector<ReferenceTensor> tensors;
  for (int64_t i = 0; i < files->size(); ++i) {
    const std::string file = files->isCollection() ? files->nameOf(i) : fileNameOf(path);
    const auto read = [&] { return files->read(i); };
    for (const Datum& datum : files->isCollection() ? withContext(printable(file), read) : read()) {
      const bool isRaw = datum.form == Datum::Form::RawBytes;
      require(isRaw || datum.form == Datum::Form::Array, "{} is neither an array nor raw data",
              printable(file));
      tensors.push_back(
          {datum.name.empty() ? withoutExtension(file) : datum.name, datum.value, isRaw});
    }
  }
  return tensors;
}

}  // namespace

Reference referenceTo(ModelPtr model, std::string label) {
  Reference reference{std::move(label), std::move(model)};
  require(reference.model->hasGraph(0), "{}: it has no graph", reference.label);
  for (const Tensor& tensor : reference.model->graphs[0].tensors)
    reference.tensors.push_back({tensor.name, {}});
  return reference;
}

Reference openReference(const std::string& path) {
  std::error_code ignored;
  const DataFormat format = formatByName(path);
  if (format != DataFormat::Npz && format != DataFormat::Npy &&
      !std::filesystem::is_directory(path, ignored)) {
    return referenceTo(std::make_shared<Model>(loadModel(path)), path);
  }
  return {path, nullptr, withContext(path, [&] { return readDump(path); })};
}

std::string nameKey(std::string_view name) {
  std::string key(name);
  std::ranges::replace_if(key, [](unsigned char c) { return std::ispunct(c) || c == ' '; }, '_');
  return key;
}

}  // namespace cs
