#include "core/base/overflow.h"
#include "core/compute/float_vectors.h"
#include "core/compute/folds.h"
#include "core/compute/strided.h"
#include "core/compute/threads.h"
#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/window.h"

namespace cs::ops {
namespace {

Window poolWindow(const OpView& op) {
  const Shape& image = op.withRank(0, 4).shape;
  if (op.node().code != Op::Custom) {
    const auto options = op.options<Pool2DOptions>();
    return {{image[1], options.filterHeight, options.strideH, 1, options.padding},
            {image[2], options.filterWidth, options.strideW, 1, options.padding}};
  }
  const Ints sizes = op.customOptions().integers("ksize");
  const Ints strides = op.customOptions().integers("strides");
  require(sizes.size() == 4 && strides.size() == 4, "ksize and strides need four values each");
  const Padding padding =
      op.customOptions().text("padding") == "SAME" ? Padding::Same : Padding::Valid;
  return {{image[1], sizes[1], strides[1], 1, padding},
          {image[2], sizes[2], strides[2], 1, padding}};
}

Types inferPool(const OpView& op) {
  const Window window = poolWindow(op);
  return {op.input().withShape(windowedShape(op.input().dim(0), window, op.input().dim(3)))};
}

/// Calls `action` with the offset of each output pixel, and the input pixels under it.
void forEachWindow(const Call& call, const Window& window,
                   FunctionRef<void(int64_t, const Runs&)> action) {
  const auto covered = [](const WindowAxis& axis, int64_t position) {
    const int64_t first = position * axis.stride - axis.before;
    return std::pair(std::max<int64_t>(first, 0), std::min(first + axis.size, axis.input));
  };
  const Value& input = call.input();
  const Shape& image = input.shape();
  const int64_t lineSize = window[1].output * image[3];
  const auto walkLines = [&](int64_t first, int64_t count) {
    Ints pixels;
    for (int64_t line = first, output = first * lineSize; line < first + count; ++line) {
      const int64_t batch = line / window[0].output;
      const auto [top, bottom] = covered(window[0], line % window[0].output);
      for (int64_t column = 0; column < window[1].output; ++column, output += image[3]) {
        const auto [left, right] = covered(window[1], column);
        pixels.clear();
        for (int64_t y = top; y < bottom; ++y) {
          for (int64_t x = left; x < right; ++x)
            pixels.push_back(((batch * image[1] + y) * image[2] + x) * image[3]);
        }
        action(output, {input.dtype(), input.bytes().data(), pixels, image[3]});
      }
    }
  };
  forEachRange(image[0] * window[0].output, call.threads(), walkLines, lineSize);
}

/// Whether the stored values can be pooled, since they stand for the same numbers in the result.
bool poolsStoredValues(const OpView& op) {
  const DType dtype = op.input().dtype;
  const bool isPlain = !op.input().isQuantized() &&
                       (dtype == DType::Int8 || dtype == DType::Uint8 || dtype == DType::Int16);
  return isPlain || isUniformlyQuantized(op);
}

Kernel floatAverage(const OpView& op) {
  return [window = poolWindow(op), clamp = clampOf(op.fusedActivation())](Call& call) {
    float* out = call.out<float>().data();
    forEachWindow(call, window, [&](int64_t output, const Runs& pixels) {
      const auto count = static_cast<float>(pixels.offsets.size());
      float* sums = out + output;
      sumByColumn(pixels, reinterpret_cast<std::byte*>(sums));
      combine(Binary::Divide, {sums, 0, true}, {&count, 0, false}, 1, pixels.length, clamp, sums);
    });
  };
}

Kernel prepareAveragePool(const OpView& op) {
  if (isAllFloat32(op)) return floatAverage(op);
  if (!poolsStoredValues(op)) return throughFloat(op);
  Narrowing range = narrowingFor(op.output(), clampOf(op.fusedActivation()));
  range.zeroPoint = 0;
  return [window = poolWindow(op), range](Call& call) {
    Value averages = Value::allocate({DType::Int32, call.outputType().shape});
    const std::span<int32_t> all = averages.writable<int32_t>();
    forEachWindow(call, window, [&](int64_t output, const Runs& pixels) {
      const int64_t count = std::ssize(pixels.offsets);
      sumByColumn(pixels, reinterpret_cast<std::byte*>(&all[output]));
      for (int32_t& sum : all.subspan(output, pixels.length))
        sum = static_cast<int32_t>((sum > 0 ? sum + count / 2 : sum - count / 2) / count);
    });
    narrow(all, range, call.output().writableBytes());
  };
}

Kernel prepareMaxPool(const OpView& op) {
  Clamp clamp = clampOf(op.fusedActivation());
  if (!isAllFloat32(op)) {
    if (!poolsStoredValues(op)) return throughFloat(op);
    const Narrowing range = narrowingFor(op.output(), clamp);
    clamp = {static_cast<float>(range.lowest), static_cast<float>(range.highest)};
  }
  return [window = poolWindow(op), clamp, size = elementSize(op.output().dtype)](Call& call) {
    std::byte* out = call.output().writableBytes();
    forEachWindow(call, window, [&](int64_t output, const Runs& pixels) {
      largestByColumn(pixels, clamp, out + output * size);
    });
  };
}

Kernel prepareL2Pool(const OpView& op) {
  return [window = poolWindow(op), clamp = clampOf(op.fusedActivation())](Call& call) {
    const float* in = call.in<float>().data();
    float* out = call.out<float>().data();
    forEachWindow(call, window, [&](int64_t output, const Runs& pixels) {
      for (int64_t c = 0; c < pixels.length; ++c) {
        float sum = 0;
        for (const int64_t pixel : pixels.offsets) sum += in[pixel + c] * in[pixel + c];
        out[output + c] = clamp(std::sqrt(sum / static_cast<float>(pixels.offsets.size())));
      }
    });
  };
}

Types inferArgmaxPool(const OpView& op) {
  const TensorType values = inferPool(op)[0];
  return {values, {op.output(1).dtype == DType::Int32 ? DType::Int32 : DType::Int64, values.shape}};
}

Kernel prepareArgmaxPool(const OpView& op) {
  if (op.input().dtype != DType::Float32) return throughFloat(op);
  const bool countsBatch = op.customOptions().flag("include_batch_in_index");
  const int64_t period = elementCount(op.input().shape, countsBatch ? 0 : 1, 4);
  return [period, window = poolWindow(op)](Call& call) {
    const float* in = call.in<float>().data();
    const std::span<float> out = call.out<float>();
    Ints indices(out.size());
    forEachWindow(call, window, [&](int64_t output, const Runs& pixels) {
      for (int64_t c = 0; c < pixels.length; ++c) {
        const int64_t best =
            c + std::ranges::max(pixels.offsets, {}, [&](int64_t pixel) { return in[pixel + c]; });
        out[output + c] = in[best];
        indices[output + c] = best % period;
      }
    });
    call.setOutput(1, fromIntegers(call.outputType(1), indices));
  };
}

/// REDUCE_WINDOW has a window on every axis, and no padding.
Window reductionWindow(const OpView& op) {
  const TensorType& input = op.input();
  op.checkTypeMatches(1, 0);
  op.checkCount(1, 1);
  for (const int index : {2, 3, 4}) op.checkCount(index, input.rank());
  const Ints sizes = op.integers(2);
  const Ints strides = op.integers(3);
  const Ints dilations = op.integers(4);
  Window window;
  for (int64_t i = 0; i < input.rank(); ++i)
    window.emplace_back(input.dim(i), sizes[i], strides[i], dilations[i], Padding::Valid);
  return window;
}

Types inferReduceWindow(const OpView& op) {
  Shape shape;
  for (const WindowAxis& axis : reductionWindow(op)) shape.push_back(axis.output);
  return {op.input().withShape(shape)};
}

template <class T>
T combineInWindow(ReduceWindowFunction function, T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (function == ReduceWindowFunction::Add) return kWrappingSum(a, b);
    if (function == ReduceWindowFunction::Mul) return kWrappingProduct(a, b);
  }
  switch (function) {
    case ReduceWindowFunction::Add: return a + b;
    case ReduceWindowFunction::Mul: return a * b;
    case ReduceWindowFunction::Minimum:
    case ReduceWindowFunction::All: return std::min(a, b);
    case ReduceWindowFunction::Maximum:
    case ReduceWindowFunction::Any: return std::max(a, b);
    default: fail("reduce function {} is not supported", static_cast<int>(function));
  }
}

template <class T>
Kernel reduceWindowAs(const OpView& op) {
  View starts{0, stridesOf(op.input().shape)};
  View taps = starts;
  Shape sizes;
  for (const WindowAxis& axis : reductionWindow(op)) {
    starts.strides[sizes.size()] *= std::min(axis.stride, axis.input);
    taps.strides[sizes.size()] *= std::min(axis.dilation, axis.input);
    sizes.push_back(axis.size);
  }
  return [function = op.options<ReduceWindowOptions>().reduceFunction,
          origins = offsetsOf(op.output().shape, starts),
          offsets = offsetsOf(sizes, taps)](Call& call) {
    const Value in = cast(call.input(), dtypeOf<T>());
    const Value start = cast(call.input(1), dtypeOf<T>());
    std::vector<T> totals(origins.size(), start.as<T>()[0]);
    for (size_t i = 0; i < origins.size(); ++i) {
      for (const int64_t offset : offsets)
        totals[i] = combineInWindow(function, totals[i], in.as<T>()[origins[i] + offset]);
    }
    call.setOutput(0, cast(Value::of(call.outputType().shape, totals), call.outputType().dtype));
  };
}

Kernel prepareReduceWindow(const OpView& op) {
  if (op.input().isQuantized()) return throughFloat(op);
  return isInteger(op.input().dtype) ? reduceWindowAs<int64_t>(op) : reduceWindowAs<double>(op);
}

constexpr OpDef kOperators[] = {
    {.code = Op::AveragePool2D,
     .category = Category::Pooling,
     .traits = Trait::MovesData | Trait::PassesChannelFactors,
     .infer = inferPool,
     .prepare = prepareAveragePool},
    {.code = Op::MaxPool2D,
     .category = Category::Pooling,
     .traits = Trait::MovesData | Trait::PassesChannelFactors,
     .infer = inferPool,
     .prepare = prepareMaxPool},
    {.code = Op::L2Pool2D,
     .category = Category::Pooling,
     .infer = inferPool,
     .prepare = inFloat<prepareL2Pool>},
    {.code = Op::Custom,
     .customCode = "MaxPoolWithArgmax",
     .category = Category::Pooling,
     .outputs = "output indices",
     .infer = inferArgmaxPool,
     .prepare = prepareArgmaxPool},
    {.code = Op::ReduceWindow,
     .category = Category::Pooling,
     .inputs = "input init_value #window_shape #window_strides #window_dilations",
     .infer = inferReduceWindow,
     .prepare = prepareReduceWindow},
};

}  // namespace

Family pooling() { return kOperators; }

}  // namespace cs::ops
