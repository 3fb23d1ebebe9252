#include "core/ops/kit/derived_value.h"
#include "core/ops/kit/movement.h"
#include "core/ops/kit/unary.h"

namespace cs::ops {
namespace {

Types inferDeclaredType(const OpView& op) { return {op.output().withShape(op.input().shape)}; }

Kernel prepareCast(const OpView& op) {
  const DTypeKind kind = kindOf(op.input().dtype);
  if (kind == DTypeKind::String || kind == DTypeKind::Handle) op.rejectType(0);
  // Out of range, processors wrap a narrow integer around by way of int32.
  const bool wraps = isFloat(op.input().dtype) && isInteger(op.output().dtype) &&
                     elementSize(op.output().dtype) < 4;
  return [wraps](Call& call) {
    call.setOutput(
        0, cast(wraps ? cast(call.input(), DType::Int32) : call.input(), call.outputType().dtype));
  };
}

Types inferBitcast(const OpView& op) {
  const DType from = op.input().dtype;
  const DType to = op.output().dtype;
  const auto isPlain = [](DType dtype) {
    return memoryType(dtype) == dtype && dtype != DType::String;
  };
  if (!isPlain(from)) op.rejectType(0);
  require(isPlain(to), "nothing can be bit-cast to {}", nameOf(to));
  Shape shape = op.input().shape;
  if (elementSize(from) > elementSize(to)) shape.push_back(elementSize(from) / elementSize(to));
  if (elementSize(from) < elementSize(to)) {
    const int ratio = elementSize(to) / elementSize(from);
    op.check(op.withRankAtLeast(0, 1).dim(-1) == ratio, 0, "must end in a dimension of {}", ratio);
    shape.pop_back();
  }
  return {{to, shape}};
}

Types inferDequantize(const OpView& op) {
  if (!isFloat(op.input().dtype)) op.withIntegers(0);
  return {{DType::Float32, op.input().shape}};
}

bool hasVectorForm(const TensorType& type) {
  return hasOneScale(type) && (elementSize(type.dtype) == 1 || type.dtype == DType::Int16) &&
         std::abs(type.zeroPoint()) <= UINT16_MAX;
}

Kernel prepareDequantize(const OpView& op) {
  if (hasVectorForm(op.input()) && !op.isConstant(0)) {
    return [](Call& call) {
      const TensorType& type = call.input().type();
      dequantize(call.input().bytes().data(), memoryType(type.dtype),
                 {type.scale(), static_cast<int32_t>(type.zeroPoint())}, call.out<float>());
    };
  }
  // Half-precision weights may also come from a DENSIFY.
  const bool isWeights = op.isConstant(0) || isFloat(op.input().dtype);
  return [isWeights, kept = DerivedValue()](Call& call) mutable {
    call.setOutput(0, isWeights ? kept.of(call.input(), dequantize) : dequantize(call.input()));
  };
}

/// Rounds a group to the MX grid, whose elements share a power-of-two scale.
void roundToMx(float* group, int64_t count, int64_t step, bool isFp4) {
  float largest = 0;
  for (int64_t i = 0; i < count; ++i) largest = std::max(largest, std::abs(group[i * step]));
  const int exponent =
      largest == 0 ? -127 : std::clamp(std::ilogb(largest) - (isFp4 ? 2 : 0), -127, 128);
  for (int64_t i = 0; i < count; ++i) {
    const float size = std::ldexp(std::abs(group[i * step]), -exponent);
    const float spacing = !isFp4 ? 1.0F / 64 : size < 2 ? 0.5F : size < 4 ? 1 : 2;
    const float rounded = std::min(std::round(size / spacing) * spacing, isFp4 ? 6 : 127.0F / 64);
    group[i * step] =
        exponent > 127 ? NAN : std::copysign(std::ldexp(rounded, exponent), group[i * step]);
  }
}

Kernel prepareMxQuantize(const OpView& op) {
  const QuantizationPtr& declared = op.graph().tensors[op.node().output()].type.quantization;
  const auto* details = declared ? std::get_if<MxQuantization>(&declared->details) : nullptr;
  const int64_t axis = details ? details->axis : declared ? declared->axis : -1;
  const AxisSplit split = splitAt(op.input().shape, op.axis(axis, op.input().rank()));
  return [split, isFp4 = op.output().dtype == DType::Mxfp4](Call& call) {
    constexpr int64_t kGroup = 32;
    Value result = dequantize(call.input()).clone();
    for (int64_t line = 0; line < split.outer * split.inner; ++line) {
      float* start = result.writable<float>().data() +
                     line / split.inner * split.size * split.inner + line % split.inner;
      for (int64_t first = 0; first < split.size; first += kGroup) {
        roundToMx(start + first * split.inner, std::min(kGroup, split.size - first), split.inner,
                  isFp4);
      }
    }
    call.setOutput(0, result);
  };
}

Kernel prepareQuantize(const OpView& op) {
  const TensorType& input = op.input();
  const TensorType& output = op.output();
  if (output.dtype == DType::Mxfp4 || output.dtype == DType::Mxint8) return prepareMxQuantize(op);
  require(output.isQuantized(), "the output has no scale to quantize with");
  const auto canRescale = [](const TensorType& type) {
    return hasOneScale(type) && (elementSize(type.dtype) == 1 || type.dtype == DType::Int16 ||
                                 type.dtype == DType::Int32);
  };
  if (canRescale(input) && canRescale(output)) {
    const Multiplier ratio = Multiplier::of(double{input.scale()} / output.scale());
    return mapQuantized(op, [=](int32_t x) { return rescale(x, ratio); });
  }
  if (hasVectorForm(output)) {
    return [narrowing = narrowingFor(output)](Call& call) {
      quantize(dequantize(call.input()).as<float>(), call.outputType().scale(), narrowing,
               call.output().writableBytes());
    };
  }
  return
      [](Call& call) { call.setOutput(0, quantize(dequantize(call.input()), call.outputType())); };
}

Kernel prepareFakeQuant(const OpView& op) {
  const auto options = op.options<FakeQuantOptions>();
  require(options.numBits >= 2 && options.numBits <= 16, "num_bits is {}, not 2 to 16",
          options.numBits);
  const float firstStep = options.narrowRange ? 1 : 0;
  const auto lastStep = static_cast<float>((1 << options.numBits) - 1);
  const float scale = (options.max - options.min) / (lastStep - firstStep);
  // The range moves a little, so that zero lies on the grid.
  const float zeroPoint = std::round(Clamp{firstStep, lastStep}(firstStep - options.min / scale));
  const Clamp range{(firstStep - zeroPoint) * scale, (lastStep - zeroPoint) * scale};
  return mapElements<float>([=](float x) {
    return std::round((range(x) - range.lowest) * (1 / scale)) * scale + range.lowest;
  });
}

constexpr OpDef conversion(Op code, Types (*infer)(const OpView&), Kernel (*prepare)(const OpView&),
                           Trait traits = Trait::None) {
  return {.code = code,
          .category = Category::Conversion,
          .traits = traits,
          .infer = infer,
          .prepare = prepare};
}

constexpr Trait kReencoding = Trait::Elementwise | Trait::Adapts | Trait::Reencodes;

constexpr OpDef kOperators[] = {
    conversion(Op::Cast, inferDeclaredType, prepareCast, Trait::Elementwise),
    conversion(Op::Bitcast, inferBitcast, shareInput),
    conversion(Op::Quantize, inferDeclaredType, prepareQuantize, kReencoding),
    conversion(Op::Dequantize, inferDequantize, prepareDequantize,
               kReencoding | Trait::DecodesWeights),
    conversion(Op::FakeQuant, sameAsInput, inFloat<prepareFakeQuant>),
    // Every sparse constant is dense once decoded.
    conversion(Op::Densify, sameAsInput, shareInput, Trait::DecodesWeights),
};

}  // namespace

Family conversions() { return kOperators; }

}  // namespace cs::ops
