#pragma once

#include <array>

#include "core/python/runtime.h"

namespace cs {

/// What an operator's own hook is given: an input, its results (in Post hooks only), or an option.
enum class HookArgument : uint8_t {
  Input0,
  Input1,
  Input2,
  Input3,
  Output,
  Outputs,
  PaddingMode,
  Stride,
  Dilation,
  DepthMultiplier,
  Epsilon,
  SplitCount,
  Activation,
};

/// Calls the methods of an analysis object as dalgona does. All of it needs the GIL.
class DalgonaAnalysis {
 public:
  explicit DalgonaAnalysis(py::object instance);

  /// StartNetworkExecution and EndNetworkExecution.
  void callWithTensors(const char* hook, const Graph& graph, const std::vector<TensorId>& ids,
                       std::span<const Value> values) const;
  /// The operator's own Pre or Post hook, or else the default one.
  void callForOperator(const OperatorEvent& event, bool isPost);
  void endAnalysis() const;

 private:
  /// What stays the same for every operator of one code.
  struct Kind {
    py::object opcode;
    /// Pre and Post; null if there are only the default hooks.
    std::array<py::object, 2> hooks{};
    std::span<const HookArgument> arguments{};
  };

  const Kind& kindOf(Op code);
  py::object tensorDict(std::string_view name, const Value& value, bool isConstant) const;
  py::object tensorDict(const Graph& graph, TensorId id, const Value& value) const;
  py::list tensorList(const Graph& graph, const std::vector<TensorId>& ids,
                      std::span<const Value> values) const;
  void appendSpecific(py::list& arguments, const Kind& kind, const OperatorEvent& event,
                      bool isPost) const;
  void appendDefault(py::list& arguments, const Kind& kind, const OperatorEvent& event,
                     bool isPost) const;

  py::object instance_;
  py::object tensorType_ = fromPackage("_dalgona", "TensorDict");
  std::array<py::object, 2> defaultHooks_;
  std::array<py::object, 4> tensorKeys_;
  std::map<Op, Kind> kinds_;
};

}  // namespace cs
