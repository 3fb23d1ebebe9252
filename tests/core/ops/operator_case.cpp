#include "tests/core/ops/operator_case.h"

#include <flatbuffers/idl.h>

#include "core/ir/convert.h"
#include "core/ops/static_types.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

void requireClose(const Value& got, const Value& want) {
  require(formatType(got.type()) == formatType(want.type()), "the kernel gives {}, not {}",
          formatType(got.type()), formatType(want.type()));
  if (want.dtype() == DType::Complex64) {
    const auto parts = [](const Value& z) { return Value(f32({2 * z.count()}), z.bytes()); };
    requireClose(parts(got), parts(want));
    return;
  }
  double allowed = 0;
  for (int64_t i = 0; i < want.count() && isFloat(want.dtype()); ++i) {
    allowed = std::max(allowed, 1e-5 * std::abs(numberAt(want, i)));
  }
  for (int64_t i = 0; i < want.count(); ++i) {
    const bool agrees = want.dtype() == DType::String || isInteger(want.dtype())
                            ? formatElement(got, i) == formatElement(want, i)
                            : std::abs(numberAt(got, i) - numberAt(want, i)) <= allowed;
    if (!agrees) fail("element {} is {}, not {}", i, formatElement(got, i), formatElement(want, i));
  }
}

}  // namespace

Setting::Setting(const char* customCode, const std::string& json)
    : node{.code = Op::Custom, .customCode = customCode} {
  flexbuffers::Builder builder;
  require(flatbuffers::Parser().ParseFlexBuffer(json.c_str(), nullptr, &builder), "{} is not JSON",
          json);
  node.customOptions.assign(builder.GetBuffer().begin(), builder.GetBuffer().end());
}

ModelPtr OperatorCase::model() const {
  ModelBuilder b(format);
  Node node = setting.node;
  for (const Value& input : inputs) node.inputs.push_back(input ? b.constant(input) : kNoTensor);
  for (const Value& output : outputs) b.output(node.outputs.emplace_back(b.tensor(output.type())));
  for (const TensorType& type : intermediates) node.intermediates.push_back(b.tensor(type));
  b.add(std::move(node));
  return b.build();
}

void OperatorCase::verify(const RunOptions& options) const {
  const ModelPtr built = model();
  const Graph& graph = built->graphs[0];
  const StaticTypes types(*built, graph, Topology(graph));
  require(types.facts(0).problem.empty(), "{}", types.facts(0).problem);
  const std::vector<Value> results = runModel(built, {}, options);
  for (size_t i = 0; i < outputs.size(); ++i) {
    withContext(fmt::format("output {}", i), [&] {
      const std::string inferred = formatType(types.type(graph.outputs[i]));
      require(types.isCertain(graph.outputs[i]) && inferred == formatType(outputs[i].type()),
              "the rule gives {}, not {}", inferred, formatType(outputs[i].type()));
      requireClose(results[i], outputs[i]);
    });
  }
}

OperatorCases joined(std::initializer_list<OperatorCases> lists) {
  OperatorCases all;
  for (const OperatorCases& cases : lists) all.insert(all.end(), cases.begin(), cases.end());
  return all;
}

Value stored(DType dtype, const Ints& elements, float scale, int64_t zeroPoint) {
  return fromIntegers({dtype,
                       {std::ssize(elements)},
                       scale == 0 ? nullptr : perTensorQuantization(scale, zeroPoint)},
                      elements);
}

Value perChannel(DType dtype, Shape shape, const Ints& elements, std::vector<float> scales,
                 int32_t axis) {
  const Quantization quantization{.scales = std::move(scales), .axis = axis};
  return fromIntegers({dtype, std::move(shape), std::make_shared<Quantization>(quantization)},
                      elements);
}

}  // namespace cs::test
