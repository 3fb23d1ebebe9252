#include <numeric>

#include "core/ops/evaluation.h"
#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/movement.h"

namespace cs::ops {
namespace {

/// Where the first run starts, and how far apart the runs are.
struct Runs {
  int64_t offset;
  int64_t stride;
};

void copyRuns(int64_t count, int64_t length, const Value& source, Runs from, Value& target, Runs to,
              int threads = 1) {
  if (count == 1) return copyRun(source, from.offset, target, to.offset, length);
  copyElements({count, length}, source, {from.offset, {from.stride, 1}}, target,
               {to.offset, {to.stride, 1}}, threads);
}

/// Each operand is `outer` runs, and the result interleaves them.
void interleave(Call& call, int64_t outer) {
  const int64_t stride = call.outputType().count() / outer;
  int64_t offset = 0;
  for (int i = 0; i < call.inputCount(); ++i) {
    const int64_t run = call.input(i).count() / outer;
    copyRuns(outer, run, call.input(i), {0, run}, call.output(), {offset, stride}, call.threads());
    offset += run;
  }
}

/// PyTorch lets a vector with no elements stand among operands of any rank.
bool isPlaceholder(const TensorType& type) { return type.shape == Shape{0}; }

Types inferConcatenation(const OpView& op) {
  int first = 0;
  while (isPlaceholder(op.input(first)) && first + 1 < op.inputCount()) ++first;
  TensorType result = op.input(first);
  const int64_t axis = op.axis(op.options<ConcatenationOptions>().axis, result.rank());
  for (int i = 0; i < op.inputCount(); ++i) {
    op.checkTypeMatches(i, first);
    if (i == first || isPlaceholder(op.input(i))) continue;
    Shape expected = result.shape;
    expected[axis] = op.withRank(i, result.rank()).dim(axis);
    result.shape[axis] += op.withShape(i, expected).dim(axis);
  }
  return {result};
}

/// TFLite rescales uint8 operands in float, by this very formula.
Value rescaleUint8(const Value& value, const TensorType& output) {
  if (sameEncoding(value.type(), output)) return value;
  const float factor = value.type().scale() * (1 / output.scale());
  const float bias = -static_cast<float>(value.type().zeroPoint()) * factor;
  Value result = Value::allocate(output.withShape(value.shape()));
  std::ranges::transform(value.as<uint8_t>(), result.writable<uint8_t>().begin(), [&](float x) {
    return static_cast<uint8_t>(saturate(
        std::round(x * factor + bias) + static_cast<double>(output.zeroPoint()), {0, UINT8_MAX}));
  });
  return result;
}

Kernel prepareConcatenation(const OpView& op) {
  const TensorType& output = op.output();
  const int64_t outer =
      splitAt(output.shape, op.axis(op.options<ConcatenationOptions>().axis, output.rank())).outer;
  if (op.fusedActivation() != Activation::None) {
    if (!isAllFloat32(op)) return throughFloat(op);
    return [outer, clamp = clampOf(op.fusedActivation())](Call& call) {
      interleave(call, outer);
      for (float& x : call.out<float>()) x = clamp(x);
    };
  }
  if (!changesEncoding(op)) return [outer](Call& call) { interleave(call, outer); };
  if (output.dtype != DType::Uint8 || !isUniformlyQuantized(op, op.inputCount()))
    return throughFloat(op);
  return [outer](Call& call) {
    for (int i = 0; i < call.inputCount(); ++i)
      call.replaceInput(i, rescaleUint8(call.input(i), call.outputType()));
    interleave(call, outer);
  };
}

int64_t packAxis(const OpView& op) {
  return op.axis(op.options<PackOptions>().axis, op.input().rank() + 1);
}

Types inferPack(const OpView& op) {
  for (int i = 1; i < op.inputCount(); ++i) {
    op.checkTypeMatches(i, 0);
    op.withShape(i, op.input().shape);
  }
  Shape shape = op.input().shape;
  shape.insert(shape.begin() + packAxis(op), op.inputCount());
  return {op.input().withShape(shape)};
}

Kernel preparePack(const OpView& op) {
  return [outer = splitAt(op.output().shape, packAxis(op)).outer](Call& call) {
    interleave(call, outer);
  };
}

struct Cut {
  int input;
  int64_t axis;
  Ints sizes;
  bool dropsAxis = false;
};

Cut split(const OpView& op) {
  const int64_t axis = op.axis(op.integer(0), op.input(1).rank());
  const int64_t size = op.input(1).dim(axis);
  op.check(size % op.outputCount() == 0, 1, "has size {} on axis {}, which is not {} equal parts",
           size, axis, op.outputCount());
  return {1, axis, Ints(op.outputCount(), size / op.outputCount())};
}

Cut splitV(const OpView& op) {
  const int64_t axis = op.axis(op.integer(2), op.input().rank());
  op.checkCount(1, op.outputCount());
  Ints sizes = op.integers(1);
  const int64_t missing = op.input().dim(axis) - std::reduce(sizes.begin(), sizes.end());
  const auto rest = std::ranges::find(sizes, -1);
  if (rest != sizes.end()) *rest += missing;
  op.check((missing == 0 || rest != sizes.end()) && std::ranges::min(sizes) >= 0, 1,
           "do not add up to {}, the size of axis {}", op.input().dim(axis), axis);
  return {0, axis, sizes};
}

Cut unpack(const OpView& op) {
  const int64_t axis = op.axis(op.options<UnpackOptions>().axis, op.input().rank());
  op.check(op.input().dim(axis) == op.outputCount(), 0, "has size {} on axis {}, for {} outputs",
           op.input().dim(axis), axis, op.outputCount());
  return {0, axis, Ints(op.outputCount(), 1), true};
}

Types inferCut(const OpView& op, const Cut& cut) {
  Types parts;
  for (const int64_t size : cut.sizes) {
    Shape& shape = parts.emplace_back(op.input(cut.input)).shape;
    shape[cut.axis] = size;
    if (cut.dropsAxis) shape.erase(shape.begin() + cut.axis);
  }
  return parts;
}

Kernel cutKernel(const OpView& op, const Cut& cut) {
  return [cut, whole = splitAt(op.input(cut.input).shape, cut.axis)](Call& call) {
    int64_t offset = 0;
    for (int i = 0; i < call.outputCount(); ++i) {
      const int64_t run = cut.sizes[i] * whole.inner;
      copyRuns(whole.outer, run, call.input(cut.input), {offset, whole.size * whole.inner},
               call.output(i), {0, run});
      offset += run;
    }
  };
}

template <Cut (*Describe)(const OpView&)>
constexpr OpDef cutting(Op code, std::string_view inputs, std::string_view customCode = {}) {
  return {.code = code,
          .customCode = customCode,
          .category = Category::Shape,
          .inputs = inputs,
          .outputs = "output...",
          .traits = Trait::MovesData,
          .infer = [](const OpView& op) { return inferCut(op, Describe(op)); },
          .prepare = [](const OpView& op) { return cutKernel(op, Describe(op)); }};
}

constexpr OpDef kOperators[] = {
    {.code = Op::Concatenation,
     .category = Category::Shape,
     .inputs = "input...",
     .infer = inferConcatenation,
     .prepare = prepareConcatenation,
     .scaling = Scaling::Shared},
    {.code = Op::Pack,
     .category = Category::Shape,
     .inputs = "input...",
     .traits = Trait::MovesData,
     .infer = inferPack,
     .prepare = preparePack},
    cutting<split>(Op::Split, "#axis input"),
    cutting<splitV>(Op::SplitV, "input #sizes #axis"),
    cutting<splitV>(Op::Custom, "input #sizes #axis", "SplitV"),
    cutting<unpack>(Op::Unpack, "input"),
};

}  // namespace

Family joins() { return kOperators; }

}  // namespace cs::ops
