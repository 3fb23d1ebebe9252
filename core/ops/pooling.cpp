#include "core/compute/strided.h"
#include "core/ops/fused_activation.h"
#include "core/ops/kernel_kit.h"
#include "core/ops/window.h"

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

/// Calls `action` with the offset of each output pixel, and those of the input pixels under it.
void forEachWindow(const Shape& image, const Window& window,
                   FunctionRef<void(int64_t, const Ints&)> action) {
  const auto covered = [](const WindowAxis& axis, int64_t position) {
    const int64_t first = position * axis.stride - axis.before;
    return std::pair(std::max<int64_t>(first, 0), std::min(first + axis.size, axis.input));
  };
  Ints pixels;
  int64_t output = 0;
  for (int64_t batch = 0; batch < image[0]; ++batch) {
    for (int64_t row = 0; row < window[0].output; ++row) {
      const auto [top, bottom] = covered(window[0], row);
      for (int64_t column = 0; column < window[1].output; ++column, output += image[3]) {
        const auto [left, right] = covered(window[1], column);
        pixels.clear();
        for (int64_t y = top; y < bottom; ++y) {
          for (int64_t x = left; x < right; ++x)
            pixels.push_back(((batch * image[1] + y) * image[2] + x) * image[3]);
        }
        action(output, pixels);
      }
    }
  }
}

/// Folds each window from `start` with `combine`; `finish` gets the total and the pixel count.
template <class T, class Total>
Kernel poolKernel(const OpView& op, Total start, auto combine, auto finish) {
  return [=, window = poolWindow(op)](Call& call) {
    const T* in = call.in<T>().data();
    T* out = call.out<T>().data();
    const int64_t depth = call.input().shape()[3];
    std::vector<Total> storage(depth);
    forEachWindow(call.input().shape(), window, [&](int64_t output, const Ints& pixels) {
      Total* __restrict totals = storage.data();
      std::fill_n(totals, depth, start);
      for (const int64_t pixel : pixels) {
        for (int64_t c = 0; c < depth; ++c) totals[c] = combine(totals[c], in[pixel + c]);
      }
      for (int64_t c = 0; c < depth; ++c)
        out[output + c] = static_cast<T>(finish(totals[c], std::ssize(pixels)));
    });
  };
}

/// Pools the stored values, which stand for the same numbers in the result.
template <class Total>
Kernel storedPool(const OpView& op, Total start, auto combine, auto finish) {
  const DType dtype = op.input().dtype;
  const bool isPlain = !op.input().isQuantized() &&
                       (dtype == DType::Int8 || dtype == DType::Uint8 || dtype == DType::Int16);
  if (!isPlain && !isUniformlyQuantized(op)) return throughFloat(op);
  const Narrowing range = narrowingFor(op.output(), Clamp::of(op.fusedActivation()));
  const auto clamped = [=](Total total, int64_t count) {
    return std::min<int64_t>(std::max<int64_t>(finish(total, count), range.lowest), range.highest);
  };
  if (range.dtype == DType::Int8) return poolKernel<int8_t>(op, start, combine, clamped);
  if (range.dtype == DType::Uint8) return poolKernel<uint8_t>(op, start, combine, clamped);
  return poolKernel<int16_t>(op, start, combine, clamped);
}

Kernel prepareAveragePool(const OpView& op) {
  if (!isAllFloat32(op)) {
    return storedPool(op, int64_t{0}, std::plus(), [](int64_t sum, int64_t count) {
      return (sum > 0 ? sum + count / 2 : sum - count / 2) / count;
    });
  }
  return poolKernel<float>(op, 0.0F, std::plus(),
                           [clamp = Clamp::of(op.fusedActivation())](float sum, int64_t count) {
                             return clamp(sum / static_cast<float>(count));
                           });
}

Kernel prepareMaxPool(const OpView& op) {
  const auto larger = []<class Total>(Total a, auto b) { return std::max<Total>(a, b); };
  if (!isAllFloat32(op)) {
    return storedPool(op, int16_t{INT16_MIN}, larger,
                      [](int16_t largest, int64_t) { return largest; });
  }
  return poolKernel<float>(
      op, -INFINITY, larger,
      [clamp = Clamp::of(op.fusedActivation())](float largest, int64_t) { return clamp(largest); });
}

Kernel prepareL2Pool(const OpView& op) {
  return poolKernel<float>(
      op, 0.0F, [](float sum, float x) { return sum + x * x; },
      [clamp = Clamp::of(op.fusedActivation())](float sum, int64_t count) {
        return clamp(std::sqrt(sum / static_cast<float>(count)));
      });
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
    forEachWindow(call.input().shape(), window, [&](int64_t output, const Ints& pixels) {
      for (int64_t c = 0; c < call.input().shape()[3]; ++c) {
        const int64_t best =
            c + std::ranges::max(pixels, {}, [&](int64_t pixel) { return in[pixel + c]; });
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

double combineInWindow(ReduceWindowFunction function, double a, double b) {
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

Kernel prepareReduceWindow(const OpView& op) {
  if (op.input().isQuantized()) return throughFloat(op);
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
    const Value in = cast(call.input(), DType::Float64);
    std::vector<double> totals(origins.size(), numberAt(call.input(1), 0));
    for (size_t i = 0; i < origins.size(); ++i) {
      for (const int64_t offset : offsets)
        totals[i] = combineInWindow(function, totals[i], in.as<double>()[origins[i] + offset]);
    }
    call.setOutput(0, cast(Value::of(call.outputType().shape, totals), call.outputType().dtype));
  };
}

constexpr OpDef kOperators[] = {
    {.code = Op::AveragePool2D,
     .category = Category::Pooling,
     .trait = Trait::MovesData,
     .infer = inferPool,
     .prepare = prepareAveragePool},
    {.code = Op::MaxPool2D,
     .category = Category::Pooling,
     .trait = Trait::MovesData,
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
     .inputs = "input init_value window_shape window_strides window_dilations",
     .infer = inferReduceWindow,
     .prepare = prepareReduceWindow},
};

}  // namespace

Family pooling() { return kOperators; }

}  // namespace cs::ops
