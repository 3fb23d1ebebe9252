#include "core/diagnose/match/reference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/data_set.h"
#include "core/data/log_runs.h"
#include "core/format/layer_folder.h"
#include "core/format/model_file.h"
#include "core/inputs/entry_point.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

using Form = ReferenceTensor::Form;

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

/// A file's only tensor takes `fileName` if it has no label.
std::vector<ReferenceTensor> tensorsOf(const LoggedRun& logged, const std::string& fileName) {
  std::vector<ReferenceTensor> tensors;
  std::map<std::string, int> uses;
  for (const LoggedTensor& each : logged) {
    std::string name = each.label;
    if (name.empty() && logged.size() == 1) name = fileName;
    if (name.empty()) name = fmt::format("line {}", each.line);
    if (const int use = ++uses[name]; use > 1) name += fmt::format(" ({})", use);
    tensors.push_back({name, Value::of<double>({std::ssize(each.numbers)}, each.numbers),
                       each.isHex ? Form::Hex : Form::Decimal, each.resolution});
  }
  return tensors;
}

LoggedRun parseLog(std::string_view text) {
  LoggedRun logged = parseSerialLog(text);
  require(!logged.empty(), "no line of it ends in numbers");
  return logged;
}

void readLog(std::string_view text, const std::string& fileName, Reference& dump) {
  for (const LoggedRun& run : splitIntoRuns(parseLog(text)))
    dump.runs.push_back(tensorsOf(run, fileName));
  dump.tensors = dump.runs[0];
  for (std::vector<ReferenceTensor>& run : dump.runs) {
    run.resize(dump.tensors.size());
    for (size_t i = 0; i < run.size(); ++i) run[i].name = dump.tensors[i].name;
  }
  if (dump.runs.size() == 1) dump.runs.clear();
}

void addFile(const std::vector<Datum>& data, const std::string& file, Reference& dump) {
  for (const Datum& datum : data) {
    const std::string name = datum.name.empty() ? withoutExtension(file) : datum.name;
    require(datum.form != Datum::Form::Image, "it is an image, and no tensor that was dumped");
    require(datum.form != Datum::Form::Sound, "it is a sound, and no tensor that was dumped");
    if (datum.form != Datum::Form::Array && isLogFile(file)) {
      std::ranges::copy(tensorsOf(parseLog(datum.value.bytes().text()), name),
                        std::back_inserter(dump.tensors));
    } else {
      dump.tensors.push_back(
          {name, datum.value, datum.form == Datum::Form::Array ? Form::Array : Form::Raw});
    }
  }
}

Reference readDump(const std::string& path) {
  const DataSetPtr files = openDataSet(path);
  Reference dump{path};
  if (!files->isCollection()) {
    const std::vector<Datum> data = files->read(0);
    const bool isLog = data.size() == 1 && extensionOf(path) != ".raw" &&
                       (data[0].form == Datum::Form::Text || data[0].form == Datum::Form::RawBytes);
    isLog ? readLog(data[0].value.bytes().text(), withoutExtension(fileNameOf(path)), dump)
          : addFile(data, fileNameOf(path), dump);
    return dump;
  }
  for (int64_t i = 0; i < files->size(); ++i) {
    const std::string file = files->nameOf(i);
    withContext(printable(file), [&] { addFile(files->read(i), file, dump); });
  }
  return dump;
}

/// Text that is not the C source of a model.
bool mayBeLog(const std::string& path) try {
  constexpr std::string_view kModels[] = {".tflite", ".circle", ".c", ".cc", ".cpp", ".h", ".hpp"};
  constexpr size_t kStart = 4096;
  if (std::ranges::count(kModels, extensionOf(path)) > 0) return false;
  const std::vector<Datum> data = openDataSet(path)->read(0);
  const std::string_view start = data.at(0).value.bytes().text().substr(0, kStart);
  const auto printed = std::ranges::count_if(
      start, [](unsigned char c) { return std::isprint(c) || std::isspace(c); });
  return printed > std::ssize(start) * 3 / 4;
} catch (const Error&) {
  return false;
}

}  // namespace

std::string Reference::labelOf(int32_t index) const {
  return tensors[index].name.empty() ? fmt::format("tensor {}", index) : tensors[index].name;
}

Reference referenceToSubgraph(ModelPtr model, std::string label, int32_t graph) {
  Reference reference{.label = std::move(label), .model = std::move(model), .graph = graph};
  require(reference.model->hasGraph(graph), "{}: it has no graph", reference.label);
  for (const Tensor& tensor : reference.model->graphs[graph].tensors)
    reference.tensors.push_back({tensor.name, {}});
  return reference;
}

Reference referenceTo(ModelPtr model, std::string label, const std::string& signature) {
  const int32_t graph =
      model->signatures.size() > 1
          ? withContext(label, [&] { return entryPoint(*model, signature); }).graph
          : 0;
  return referenceToSubgraph(std::move(model), std::move(label), graph);
}

Reference referenceInLog(std::string_view text, const std::string& label) {
  Reference log{label};
  withContext(label, [&] { readLog(text, {}, log); });
  return log;
}

Reference openReference(const std::string& path, const std::string& signature) {
  std::error_code ignored;
  const DataFormat format = formatByName(path);
  const std::string extension = extensionOf(path);
  const bool isDump = format == DataFormat::Npz || format == DataFormat::Npy || isLogFile(path) ||
                      extension == ".raw" ||
                      (std::filesystem::is_directory(path, ignored) && !isLayerFolder(path));
  const auto asDump = [&] { return withContext(path, [&] { return readDump(path); }); };
  if (isDump) return asDump();
  try {
    return referenceTo(std::make_shared<Model>(loadModel(path)), path, signature);
  } catch (const Error&) {
    // Terminals save a log under any name.
    if (!mayBeLog(path)) throw;
  }
  return asDump();
}

double roundoffOf(const std::vector<ReferenceTensor>& dump) {
  constexpr int kFloatBits = 23;
  constexpr int kHalfBits = 10;
  constexpr int kBrainBits = 7;
  uint32_t usedBits = 1U << kFloatBits;
  for (const ReferenceTensor& tensor : dump) {
    if (!tensor.value || tensor.form != Form::Array || !isFloat(tensor.value.dtype())) continue;
    const Value reals = cast(tensor.value, DType::Float32);
    for (const float real : reals.as<float>()) usedBits |= std::bit_cast<uint32_t>(real);
    if (usedBits & 1) return 0;
  }
  // Fewer bits than that are whole numbers, which any type holds exactly.
  const int bits = kFloatBits - std::countr_zero(usedBits);
  return bits >= kBrainBits && bits <= kHalfBits ? std::ldexp(1, -bits - 1) : 0;
}

}  // namespace cs
