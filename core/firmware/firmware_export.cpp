#include "core/firmware/firmware_export.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>

#include "core/analysis/model_facts.h"
#include "core/base/atomic_file.h"
#include "core/base/byte_source.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/firmware/c_text.h"
#include "core/firmware/code_templates.h"
#include "core/firmware/resolver.h"
#include "core/format/dialect.h"
#include "core/format/model_writer.h"
#include "core/format/one_tables.h"
#include "core/ir/convert.h"
#include "core/run/runner.h"
#include "core/targets/micro_arena.h"
#include "core/targets/target.h"
#include "core/targets/tflite_repairs.h"

namespace cs {
namespace {

namespace fs = std::filesystem;

/// As a .tflite, without what only takes flash.
Model forDevice(Model model, std::vector<std::string>& notices) {
  const std::vector<std::string> inexpressible = inexpressibleIn(Format::Tflite, model);
  require(inexpressible.empty(), "a .tflite file cannot express:\n  {}",
          join(inexpressible, "\n  "));
  if (model.format == Format::Circle) notices = tflite::adopt(model);
  std::erase_if(model.metadata, isOriginTable);
  model.packedFiles.clear();
  model.file.strayBytes.clear();
  return model;
}

void requireRunnable(const ModelPtr& model, const std::stop_token& stop) {
  const ModelFacts facts(model, stop);
  if (!facts.problems().empty())
    fail("the model is invalid: {}", facts.problems()[0].message(facts.model()));
  require(!model->graphs[0].outputs.empty(), "the model has no outputs");
  const std::vector<Obstacle> obstacles = obstaclesTo(Target::Micro, *model, stop);
  require(obstacles.empty(), "{}", join(summarize(*model, obstacles), "\n"));
}

void requireReplaceable(const std::string& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return;
  withContext(path, [&] {
    require(ByteSource::open(path).head(templates::kMark.size()).text() == templates::kMark,
            "not replaced, since it is no earlier export. Choose another name, or remove it");
  });
}

bool computesInFloat(const Model& model) {
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) {
      for (const TensorId id : node.outputs) {
        if (graph.hasTensor(id) && isFloat(graph.tensors[id].type.dtype)) return true;
      }
    }
  }
  return false;
}

/// Integer arithmetic is the same everywhere. A device sums floats in another order, so half of
/// their digits must agree, and what is quantized from them may round the other way.
double toleranceOf(const Value& output, bool followsFloats) {
  if (output.dtype() != DType::Float32) return followsFloats && output.type().isQuantized() ? 1 : 0;
  double largest = 0;
  for (int64_t index = 0; index < output.count(); ++index) {
    const double number = numberAt(output, index);
    if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
  }
  return largest * std::sqrt(std::numeric_limits<float>::epsilon());
}

std::string describePorts(const Graph& graph, std::string_view kind,
                          const std::vector<TensorId>& ports) {
  std::string lines;
  for (size_t index = 0; index < ports.size(); ++index) {
    const Tensor& tensor = graph.tensors[ports[index]];
    const TensorType& type = tensor.type;
    lines += fmt::format("// {} {}: {} {}", kind, index, cLiteral(tensor.name), formatType(type));
    if (type.isQuantized() && !type.isPerChannel())
      lines += fmt::format(", scale {}, zero point {}", type.scale(), type.zeroPoint());
    lines += '\n';
  }
  return lines;
}

std::string registrations(const std::vector<std::string>& calls) {
  std::string lines;
  for (const std::string& call : calls)
    lines += fmt::format("  TF_LITE_ENSURE_STATUS(resolver.{}());\n", call);
  return lines;
}

/// Handles may share a variable, so there are at most as many.
std::string newVariables(const Model& model) {
  int64_t handles = 0;
  for (const Graph& graph : model.graphs)
    handles += std::ranges::count(graph.nodes, Op::VarHandle, &Node::code);
  return handles == 0 ? "  return nullptr;"
                      : fillIn(templates::kNewVariables, {{"COUNT", std::to_string(handles)}});
}

std::string namespaceFor(const std::string& path) {
  // With the suffix it is no keyword, nor `main`.
  const std::string name = cIdentifier(fs::path(path).stem().string());
  return name.ends_with("_model") ? name : name + "_model";
}

Fillings selfTest(const ModelPtr& model, const std::vector<Value>& inputs,
                  const std::stop_token& stop) {
  const Graph& graph = model->graphs[0];
  const std::vector<Value> outputs = withContext("no self-test can be made", [&] {
    for (size_t index = 0; index < inputs.size(); ++index) {
      const TensorType& declared = graph.tensors[graph.inputs.at(index)].type;
      require(inputs[index].count() == declared.count(),
              "input {} is {}, but TFLite Micro takes only the file's {}", index,
              formatType(inputs[index].type()), formatType(declared));
    }
    return Runner(model, 0, {.options = {.followsMicro = true}, .stop = stop}).run(inputs);
  });
  Fillings fillings{{"VALUES", ""}, {"INPUTS", ""}, {"OUTPUTS", ""}};
  const auto define = [&](const std::string& name, const Value& value) {
    fillings["VALUES"] += fmt::format("// {}\nconst unsigned char {}[] = {{\n{}\n}};\n\n",
                                      formatType(value.type()), name, cBytes(value.bytes().text()));
    return name;
  };
  for (size_t index = 0; index < inputs.size(); ++index)
    fillings["INPUTS"] += define(fmt::format("kInput{}", index), inputs[index]) + ", ";
  const bool followsFloats = computesInFloat(*model);
  for (size_t index = 0; index < outputs.size(); ++index) {
    const Value& output = outputs[index];
    fillings["OUTPUTS"] +=
        fmt::format("    {{{}, {}, {:#.3g}f}},\n", define(fmt::format("kOutput{}", index), output),
                    output.bytes().size(), toleranceOf(output, followsFloats));
  }
  return fillings;
}

/// No file is replaced until all are written.
void writeTogether(const std::vector<std::string>& paths, const std::vector<std::string>& texts) {
  std::deque<AtomicFile> files;
  for (size_t i = 0; i < paths.size(); ++i)
    withContext(paths[i], [&] { files.emplace_back(paths[i]).write(texts[i]); });
  for (size_t i = 0; i < paths.size(); ++i) withContext(paths[i], [&] { files[i].commit(); });
}

}  // namespace

std::vector<std::string> firmwareFiles(const std::string& path) {
  const std::string extension = fs::path(path).extension();
  require(extension == ".cc" || extension == ".cpp" || extension == ".cxx",
          "{}: the name must end in .cc, .cpp or .cxx", path);
  const std::string name = fileNameOf(path);
  require(cLiteral(name) == '"' + name + '"',
          "{}: an #include cannot portably name it; keep to letters, digits and underscores", path);
  const std::string stem = path.substr(0, path.size() - extension.size());
  return {path, stem + ".h", stem + "_check" + extension};
}

std::string firmwareFileName(const std::string& modelPath) {
  return cIdentifier(fs::path(modelPath).stem().string()) + ".cc";
}

FirmwareExport exportFirmware(const Model& model, const std::vector<Value>& inputs,
                              const std::string& path, const std::stop_token& stop) {
  const std::vector<std::string> paths = firmwareFiles(path);
  std::ranges::for_each(paths, requireReplaceable);
  FirmwareExport result;
  const Fillings fillings = withContext(path + ": not written", [&] {
    const ModelPtr device = std::make_shared<Model>(forDevice(model, result.notices));
    requireRunnable(device, stop);
    std::string data;
    writeFlatModel(*device, Format::Tflite, [&](std::string_view bytes) { data += bytes; });
    const Graph& graph = device->graphs[0];
    const std::vector<std::string> calls = resolverCalls(*device);
    const int64_t arena = microArena(*device).total;
    result.summary =
        fmt::format("Wrote {}, {} and {}: a model of {} with {}, for an arena of {} bytes",
                    fileNameOf(paths[0]), fileNameOf(paths[1]), fileNameOf(paths[2]),
                    formatBytes(std::ssize(data)), plural(std::ssize(calls), "kernel"), arena);
    Fillings all = selfTest(device, inputs, stop);
    all.merge(
        Fillings{{"MARK", std::string(templates::kMark)},
                 {"NAMESPACE", namespaceFor(path)},
                 {"HEADER_FILE", fileNameOf(paths[1])},
                 {"CHECK_FILE", fileNameOf(paths[2])},
                 {"PORTS", describePorts(graph, "Input", graph.inputs) +
                               describePorts(graph, "Output", graph.outputs)},
                 {"DATA", cBytes(data)},
                 {"DATA_SIZE", std::to_string(data.size())},
                 {"ARENA", std::to_string(arena)},
                 {"CMSIS_ARENA", std::to_string(microArena(*device, MicroKernels::CmsisNn).total)},
                 {"OPERATOR_COUNT", std::to_string(std::max<size_t>(calls.size(), 1))},
                 {"REGISTRATIONS", registrations(calls)},
                 {"NEW_VARIABLES", newVariables(*device)}});
    return all;
  });
  writeTogether(paths, {fillIn(templates::kModel, fillings), fillIn(templates::kHeader, fillings),
                        fillIn(templates::kCheck, fillings)});
  return result;
}

}  // namespace cs
