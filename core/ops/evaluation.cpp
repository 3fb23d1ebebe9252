#include "core/ops/evaluation.h"

#include <algorithm>
#include <cfloat>

#include "core/base/text.h"
#include "core/ops/kit/float_path.h"
#include "core/ops/linear/signed_weights.h"
#include "core/ops/linear/stored_weights.h"

namespace cs {
namespace {

void checkList(const Graph& graph, const std::vector<TensorId>& ids, const std::vector<Role>& roles,
               std::string_view noun, const auto& roleOf) {
  const auto lastRequired =
      std::find_if(roles.rbegin(), roles.rend(), [](const Role& role) { return !role.isOptional; });
  const int64_t least = roles.rend() - lastRequired;
  const bool repeats = !roles.empty() && roles.back().repeats;
  if (std::ssize(ids) < least || (!repeats && ids.size() > roles.size())) {
    const bool isExact = !repeats && least == std::ssize(roles);
    const bool tooFew = std::ssize(ids) < least;
    fail("it has {} where it takes {}{}", plural(std::ssize(ids), noun),
         isExact  ? ""
         : tooFew ? "at least "
                  : "at most ",
         tooFew ? least : std::ssize(roles));
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    if (ids[i] == kNoTensor) {
      if (!roles[std::min(i, roles.size() - 1)].isOptional) fail("{} is missing", roleOf(i));
    } else if (!graph.hasTensor(ids[i])) {
      fail("{} is tensor {}, but the subgraph has {}", roleOf(i), ids[i],
           plural(std::ssize(graph.tensors), "tensor"));
    }
  }
}

/// A rule gives the quantization of an operand, which stands only where the output declares none.
void applyDeclaration(TensorType& inferred, const TensorType& declared) {
  if (declared.isQuantized() && (declared.dtype == inferred.dtype || inferred.isQuantized())) {
    inferred.dtype = declared.dtype;
    inferred.quantization = declared.quantization;
  } else if (!inferred.isQuantized() || inferred.isPerChannel()) {
    inferred.quantization = nullptr;
  }
}

bool mustRescale(const OpView& op) {
  if (!op.definition().has(Trait::MovesData) || !changesEncoding(op)) return false;
  // Rescaling goes through float32, which would round wider integers.
  if (op.output().isQuantized() && rangeOf(op.output().dtype).highest > 1 << FLT_MANT_DIG)
    return false;
  for (int i = 0; i < op.inputCount(); ++i) {
    const bool isData = op.holdsNumbers(i) && op.input(i).isQuantized();
    if (isData && (op.input(i).dtype != op.output().dtype || op.input(i).isPerChannel()))
      return true;
  }
  return !op.followsTflite();
}

Kernel kernelFor(const OpView& op) {
  if (hasSignedWeightsInUint8(op)) return withSignedWeights(op);
  return withStoredRows(op, mustRescale(op) ? throughFloat(op) : op.definition().prepare(op));
}

}  // namespace

void checkOperands(const Graph& graph, const Node& node) {
  require(node.code != kMissingOp, "{}",
          node.inputs.empty() && node.outputs.empty()
              ? "its table is damaged"
              : "it names an operator code that the file does not list");
  const OpEntry& entry = operatorOf(node);
  checkList(graph, node.inputs, entry.inputRoles, "input",
            [&](size_t i) { return entry.inputRole(i); });
  checkList(graph, node.outputs, entry.outputRoles, "output",
            [&](size_t i) { return entry.outputRole(i); });
}

Types inferOutputs(const OpView& op) {
  if (!op.definition().infer) throw UnknownUntilRun();
  Types types = op.definition().infer(op);
  if (std::ssize(types) != op.outputCount()) {
    fail("it has {} where its operands and options give {}", plural(op.outputCount(), "output"),
         types.size());
  }
  for (int i = 0; i < op.outputCount(); ++i) {
    applyDeclaration(types[i], op.output(i));
    try {
      requireSaneType(types[i]);
    } catch (const Error& error) {
      fail("{}: {}", op.definition().outputRole(i), error.what());
    }
  }
  return types;
}

bool changesEncoding(const OpView& op) {
  for (int i = 0; i < op.inputCount(); ++i) {
    if (!op.holdsNumbers(i) || !op.input(i).isQuantized()) continue;
    for (int k = 0; k < op.outputCount(); ++k) {
      if (!sameEncoding(op.input(i), op.output(k))) return true;
    }
  }
  return false;
}

bool movesBetweenScales(const OpView& op) {
  return op.definition().has(Trait::MovesData) && changesEncoding(op) && op.output().isQuantized();
}

PreparedNode prepareNode(OpView op) {
  require(op.definition().prepare != nullptr, "there is no kernel for this operator");
  const Types types = inferOutputs(op);
  op.setOutputs(types);
  PreparedNode prepared;
  for (const TensorType& type : types)
    prepared.outputTypes.push_back(std::make_shared<TensorType>(type));
  const bool hasWork =
      op.definition().has(Trait::HasState) ||
      std::ranges::any_of(types, [](const TensorType& t) { return t.count() > 0; });
  if (hasWork) prepared.kernel = kernelFor(op);
  return prepared;
}

void PreparedNode::run(Call& call) const {
  if (kernel.run) kernel.run(call);
  for (int i = 0; i < call.outputCount(); ++i) {
    // Strings that were moved are still views of the inputs' characters.
    Value& output = call.output(i);
    if (output.dtype() == DType::String) output = output.clone();
  }
}

}  // namespace cs
