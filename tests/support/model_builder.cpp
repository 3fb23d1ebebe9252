#include "tests/support/model_builder.h"

#include "core/format/one_tables.h"
#include "core/ir/constant.h"
#include "core/ops/evaluation.h"

namespace cs::test {

ModelBuilder::ModelBuilder(Format format) : model_{.format = format} { addGraph(); }

int32_t ModelBuilder::addGraph(std::string name) {
  current_ = static_cast<int32_t>(model_.graphs.size());
  model_.graphs.push_back({.name = std::move(name)});
  return current_;
}

TensorId ModelBuilder::tensor(TensorType type, std::string name) {
  const auto id = static_cast<TensorId>(graph().tensors.size());
  graph().tensors.push_back({.name = name.empty() ? fmt::format("t{}", id) : std::move(name),
                             .type = std::move(type),
                             .hasRank = true});
  return id;
}

TensorId ModelBuilder::input(TensorType type, std::string name) {
  return graph().inputs.emplace_back(tensor(std::move(type), std::move(name)));
}

TensorId ModelBuilder::constant(const Value& value, std::string name) {
  const TensorId id = tensor(value.type(), std::move(name));
  graph().tensors[id].data = makeConstant({}, value).data;
  return id;
}

TensorId ModelBuilder::variable(TensorType type, std::string name) {
  const TensorId id = tensor(std::move(type), std::move(name));
  graph().tensors[id].isVariable = true;
  return id;
}

TensorId ModelBuilder::op(Op code, std::vector<TensorId> inputs, Options options,
                          std::string name) {
  const TensorId result = op(code, std::move(inputs), std::move(options), {}, std::move(name));
  const Node& node = graph().nodes.back();
  std::vector<const TensorType*> types;
  for (const TensorId id : node.inputs) {
    types.push_back(id == kNoTensor ? nullptr : &graph().tensors[id].type);
  }
  const auto valueOf = [&](int index) { return decodeConstant(graph(), node.inputs[index]); };
  graph().tensors[result].type =
      inferOutputs({model_, graph(), node, std::move(types), valueOf, model_.format})[0];
  return result;
}

TensorId ModelBuilder::op(Op code, std::vector<TensorId> inputs, Options options, TensorType result,
                          std::string name) {
  const TensorId id = tensor(std::move(result), std::move(name));
  add({.code = code, .inputs = std::move(inputs), .outputs = {id}, .options = std::move(options)});
  return id;
}

NodeId ModelBuilder::add(Node node) {
  graph().nodes.push_back(std::move(node));
  return static_cast<NodeId>(graph().nodes.size() - 1);
}

ModelPtr ModelBuilder::build() const {
  auto model = std::make_shared<Model>(model_);
  readOrigins(*model);
  return model;
}

}  // namespace cs::test
