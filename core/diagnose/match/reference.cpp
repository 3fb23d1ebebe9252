#include "core/diagnose/match/reference.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/error_sums.h"
#include "core/data/data_set.h"
#include "core/data/serial_log.h"
#include "core/format/model_file.h"
#include "core/inputs/entry_point.h"

namespace cs {
namespace {

using Form = ReferenceTensor::Form;

/// An operator that starts from printed numbers adds to their noise.
constexpr double kPrintingMarginDb = 15;

bool isLogFile(const std::string& path) {
  const std::string extension = extensionOf(path);
  return formatByName(path) == DataFormat::Text || extension == ".log" || extension == ".cap";
}

std::string withoutExtension(const std::string& file) {
  const std::string extension = extensionOf(file);
  const bool isKnown =
      extension == ".npy" || extension == ".bin" || extension == ".raw" || isLogFile(file);
  return isKnown ? file.substr(0, file.size() - extension.size()) : file;
}

Precision precisionOf(const LoggedTensor& tensor) {
  constexpr size_t kFewestForNoise = 8;
  ErrorSums sums;
  const double typicalError = tensor.resolution / std::sqrt(12);
  for (const double number : tensor.numbers) sums.add(number + typicalError, number);
  if (tensor.numbers.size() < kFewestForNoise || sums.signal == 0) return Precision::Float32;
  for (const Precision precision : {Precision::Float32, Precision::Float16}) {
    if (sums.sqnr() >= noiseLimitDb(precision) + kPrintingMarginDb) return precision;
  }
  return Precision::Quantized;
}

/// A file's only tensor takes `fileName` if it has no label.
void addLog(std::string_view text, const std::string& fileName, Reference& dump) {
  const std::vector<LoggedTensor> logged = parseSerialLog(text);
  require(!logged.empty(), "no line of it ends in numbers");
  std::map<std::string, int> uses;
  for (const LoggedTensor& each : logged) {
    std::string name = each.label;
    if (name.empty() && logged.size() == 1) name = fileName;
    if (name.empty()) name = fmt::format("line {}", each.line);
    if (const int use = ++uses[name]; use > 1) name += fmt::format(" ({})", use);
    dump.tensors.push_back({name, Value::of<double>({std::ssize(each.numbers)}, each.numbers),
                            each.isHex ? Form::Hex : Form::Decimal, each.resolution});
    dump.precision = std::max(dump.precision, precisionOf(each));
  }
}

void addFile(const std::vector<Datum>& data, const std::string& file, Reference& dump) {
  for (const Datum& datum : data) {
    const std::string name = datum.name.empty() ? withoutExtension(file) : datum.name;
    require(datum.form != Datum::Form::Image, "it is an image, and no tensor that was dumped");
    if (datum.form != Datum::Form::Array && isLogFile(file)) {
      addLog(datum.value.bytes().text(), name, dump);
    } else {
      dump.tensors.push_back(
          {name, datum.value, datum.form == Datum::Form::Array ? Form::Array : Form::Raw});
    }
  }
}

Reference readDump(const std::string& path) {
  const DataSetPtr files = openDataSet(path);
  Reference dump{path};
  if (!files->isCollection()) addFile(files->read(0), fileNameOf(path), dump);
  for (int64_t i = 0; files->isCollection() && i < files->size(); ++i) {
    const std::string file = files->nameOf(i);
    withContext(printable(file), [&] { addFile(files->read(i), file, dump); });
  }
  return dump;
}

}  // namespace

std::string Reference::labelOf(int32_t index) const {
  return tensors[index].name.empty() ? fmt::format("tensor {}", index) : tensors[index].name;
}

Reference referenceTo(ModelPtr model, std::string label, const std::string& signature) {
  Reference reference{std::move(label), std::move(model)};
  const Model& theirs = *reference.model;
  require(theirs.hasGraph(0), "{}: it has no graph", reference.label);
  if (theirs.signatures.size() > 1)
    reference.graph =
        withContext(reference.label, [&] { return entryPoint(theirs, signature); }).graph;
  for (const Tensor& tensor : theirs.graphs[reference.graph].tensors)
    reference.tensors.push_back({tensor.name, {}});
  return reference;
}

Reference referenceInLog(std::string_view text, const std::string& label) {
  Reference log{label};
  withContext(label, [&] { addLog(text, {}, log); });
  return log;
}

Reference openReference(const std::string& path, const std::string& signature) {
  std::error_code ignored;
  const DataFormat format = formatByName(path);
  const std::string extension = extensionOf(path);
  const bool isDump = format == DataFormat::Npz || format == DataFormat::Npy || isLogFile(path) ||
                      extension == ".raw" || std::filesystem::is_directory(path, ignored);
  return isDump ? withContext(path, [&] { return readDump(path); })
                : referenceTo(std::make_shared<Model>(loadModel(path)), path, signature);
}

std::string nameKey(std::string_view name) {
  std::string key(name);
  std::ranges::replace_if(key, [](unsigned char c) { return std::ispunct(c) || c == ' '; }, '_');
  return key;
}

std::vector<std::string> wordKeys(std::string_view label) {
  std::vector<std::string> keys;
  while (!label.empty()) {
    std::string_view word = label.substr(0, label.find_first_of(" \t,=()[]'\""));
    label.remove_prefix(std::min(word.size() + 1, label.size()));
    if (word.ends_with(':')) word.remove_suffix(1);
    // A number counts layers or elements, whatever a tensor may be called.
    if (word.find_first_not_of("0123456789") != std::string_view::npos)
      keys.push_back(nameKey(word));
  }
  return keys;
}

}  // namespace cs
