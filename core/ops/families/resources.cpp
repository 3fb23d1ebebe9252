#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/movement.h"
#include "core/ops/resource_state.h"

namespace cs::ops {
namespace {

void checkHandle(const OpView& op) {
  op.withType(0, DType::Resource);
  op.checkCount(0, 1);
}

int32_t handleOf(const Call& call) { return call.in<int32_t>()[0]; }

Types inferHandle(const OpView& op) {
  return {{DType::Resource, op.output().rank() == 0 ? Shape() : Shape{1}}};
}

Types inferNoResult(const OpView& op) {
  checkHandle(op);
  return {};
}

Kernel prepareVarHandle(const OpView& op) {
  const auto options = op.options<VarHandleOptions>();
  return [name = std::pair(options.container, options.sharedName)](Call& call) {
    auto& handles = call.resources().handles;
    call.out<int32_t>()[0] = handles.try_emplace(name, handles.size()).first->second;
  };
}

Kernel prepareAssign(const OpView&) {
  return [](Call& call) { call.resources().variables[handleOf(call)] = call.input(1); };
}

Types inferRead(const OpView& op) {
  checkHandle(op);
  return {op.output()};
}

Kernel prepareRead(const OpView&) {
  return [](Call& call) {
    const auto found = call.resources().variables.find(handleOf(call));
    require(found != call.resources().variables.end(),
            "the variable is read before it is assigned");
    const Value& stored = found->second;
    if (stored.dtype() != call.outputType().dtype)
      fail("the variable holds {}, not {}", nameOf(stored.dtype()),
           nameOf(call.outputType().dtype));
    if (stored.shape() == call.outputType().shape) return call.setOutput(0, stored);
    call.setOutputWithOwnShape(0,
                               Value(call.outputType().withShape(stored.shape()), stored.bytes()));
  };
}

Kernel prepareTable(const OpView& op) {
  return [id = op.options<HashtableOptions>().tableId](Call& call) { call.out<int32_t>()[0] = id; };
}

const Resources::Table& tableOf(const Call& call) {
  const auto found = call.resources().tables.find(handleOf(call));
  require(found != call.resources().tables.end(), "the table is used before it is filled");
  return *found->second;
}

Types inferImport(const OpView& op) {
  op.checkCount(2, op.input(1).count());
  return inferNoResult(op);
}

/// As in TFLite, only the first import into a table counts.
Kernel prepareImport(const OpView&) {
  return [](Call& call) {
    if (call.resources().tables.contains(handleOf(call))) return;
    auto table = std::make_shared<Resources::Table>(Resources::Table{call.input(2), {}});
    for (int64_t i = 0; i < call.input(1).count(); ++i)
      table->positions.emplace(formatElement(call.input(1), i), i);
    call.resources().tables[handleOf(call)] = std::move(table);
  };
}

Types inferFind(const OpView& op) {
  checkHandle(op);
  op.checkCount(2, 1);
  return {op.input(2).withShape(op.input(1).shape)};
}

Kernel prepareFind(const OpView&) {
  return [](Call& call) {
    const Resources::Table& table = tableOf(call);
    Ints offsets;
    for (int64_t i = 0; i < call.input(1).count(); ++i) {
      const auto found = table.positions.find(formatElement(call.input(1), i));
      offsets.push_back(found == table.positions.end() ? -1 : found->second);
    }
    fillWith(call.output(), call.input(2));
    gatherRuns(table.values, offsets, 1, call.output());
  };
}

Types inferSize(const OpView& op) {
  checkHandle(op);
  return {{DType::Int64, {1}}};
}

Kernel prepareSize(const OpView&) {
  return [](Call& call) {
    const bool isFilled = call.resources().tables.contains(handleOf(call));
    call.out<int64_t>()[0] = isFilled ? std::ssize(tableOf(call).positions) : 0;
  };
}

constexpr OpDef stateful(Op code, std::string_view inputs, std::string_view outputs,
                         Types (*infer)(const OpView&), Kernel (*prepare)(const OpView&)) {
  return {.code = code,
          .category = Category::ControlFlow,
          .inputs = inputs,
          .outputs = outputs,
          .traits = Trait::HasState,
          .infer = infer,
          .prepare = prepare};
}

constexpr OpDef kOperators[] = {
    stateful(Op::VarHandle, "", "handle", inferHandle, prepareVarHandle),
    stateful(Op::AssignVariable, "@handle value", "", inferNoResult, prepareAssign),
    stateful(Op::ReadVariable, "@handle", "value", inferRead, prepareRead),
    stateful(Op::Hashtable, "", "handle", inferHandle, prepareTable),
    stateful(Op::HashtableImport, "@handle keys values", "", inferImport, prepareImport),
    stateful(Op::HashtableFind, "@handle keys default_value", "values", inferFind, prepareFind),
    stateful(Op::HashtableSize, "@handle", "size", inferSize, prepareSize),
};

}  // namespace

Family resources() { return kOperators; }

}  // namespace cs::ops
