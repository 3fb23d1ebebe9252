// Shape rules and kernels against loops written straight from the definitions, on random geometry.

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "core/base/error.h"
#include "core/ir/convert.h"
#include "tests/core/ops/operator_case.h"
#include "tests/core/property.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

/// The real number at `index`, with axes of size 1 broadcast.
double at(const Value& value, const Ints& index) {
  int64_t position = 0;
  auto coordinate = index.end() - value.type().rank();
  for (const int64_t size : value.shape()) position = position * size + *coordinate++ % size;
  return realAt(value, position);
}

void forEachIndex(const Shape& shape, FunctionRef<void(const Ints&)> action) {
  for (int64_t i = 0; i < elementCount(shape); ++i) action(unravel(i, shape));
}

Value tabulate(const Shape& shape, FunctionRef<double(const Ints&)> element) {
  std::vector<float> elements;
  forEachIndex(shape, [&](const Ints& i) { elements.push_back(static_cast<float>(element(i))); });
  return floats(shape, elements);
}

int32_t pick32(int lowest, int highest) { return static_cast<int32_t>(pick(lowest, highest)); }

/// The types of a product's operands. With all scales 1, integer results are exact.
struct Arithmetic {
  static Arithmetic picked() {
    using enum DType;
    return pickFrom<Arithmetic>({{Float32, Float32, Float32, 0},
                                 {Int8, Int8, Int32, -2},
                                 {Int8, Int4, Int32, 5},
                                 {Uint8, Uint8, Int32, 128},
                                 {Int16, Int8, Int64, 0}});
  }

  Value encode(const Value& reals, DType dtype) const {
    const bool isCentred = dtype == data && (dtype == DType::Uint8 || dtype == DType::Int8);
    return quantize(reals, quantized(dtype, {}, 1, isCentred ? zeroPoint : 0));
  }
  Value small(const Shape& shape, DType dtype) const {
    std::minstd_rand random(pick(1, 1000));
    return encode(tabulate(shape, [&](const Ints&) { return static_cast<int>(random() % 7) - 3; }),
                  dtype);
  }

  DType data;
  DType weights;
  DType bias;
  int64_t zeroPoint;
};

struct Axis {
  static Axis picked(Padding padding, int mostDilation) {
    Axis axis{.size = pick(1, 3), .stride = pick32(1, 3), .dilation = pick32(1, mostDilation)};
    const int64_t reach = (axis.size - 1) * axis.dilation + 1;
    axis.input = pick(0, 5) + (padding == Padding::Same ? 1 : reach);
    axis.output = (axis.input - (padding == Padding::Same ? 1 : reach)) / axis.stride + 1;
    axis.before = std::max<int64_t>((axis.output - 1) * axis.stride + reach - axis.input, 0) / 2;
    return axis;
  }
  /// -1 in the padding.
  int64_t source(int64_t position, int64_t tap) const {
    const int64_t index = position * stride + tap * dilation - before;
    return index >= 0 && index < input ? index : -1;
  }

  int64_t size;
  int32_t stride;
  int32_t dilation;
  int64_t input = 0;
  int64_t output = 0;
  int64_t before = 0;
};

TEST(PlainLoops, Convolution) {
  forAll(150, [] {
    const Arithmetic a = Arithmetic::picked();
    const Padding padding = pickFrom({Padding::Same, Padding::Valid});
    const Axis y = Axis::picked(padding, 2);
    const Axis x = Axis::picked(padding, 2);
    const bool isDepthwise = pickBool();
    const int64_t groups = pick(1, isDepthwise ? 20 : 2);
    const int64_t depth = isDepthwise ? 1 : pickFrom({1, 2, 3, 17});
    const int64_t each = pick(1, isDepthwise ? 2 : depth > 3 ? 3 : 20);
    const int64_t channels = groups * each;
    const Value input = a.small({pick(1, 2), y.input, x.input, groups * depth}, a.data);
    const Value filter = a.small(
        isDepthwise ? Shape{1, y.size, x.size, channels} : Shape{channels, y.size, x.size, depth},
        a.weights);
    const Value bias = a.small({channels}, a.bias);
    const Value want =
        tabulate({input.shape()[0], y.output, x.output, channels}, [&](const Ints& o) {
          double sum = at(bias, o);
          forEachIndex({y.size, x.size, depth}, [&](const Ints& k) {
            const Ints i{o[0], y.source(o[1], k[0]), x.source(o[2], k[1]),
                         o[3] / each * depth + k[2]};
            if (i[1] < 0 || i[2] < 0) return;
            sum += at(input, i) * at(filter, {o[3], k[0], k[1], isDepthwise ? o[3] : k[2]});
          });
          return sum;
        });
    const Setting setting =
        isDepthwise
            ? Setting(Op::DepthwiseConv2D,
                      DepthwiseConv2DOptions{
                          padding, x.stride, y.stride, 0, {}, x.dilation, y.dilation})
            : Setting(Op::Conv2D,
                      Conv2DOptions{padding, x.stride, y.stride, {}, x.dilation, y.dilation});
    OperatorCase{setting, {input, filter, bias}, {a.encode(want, a.data)}}.verify();
  });
}

TEST(PlainLoops, TransposedConvolution) {
  forAll(100, [] {
    const Arithmetic a = Arithmetic::picked();
    const Padding padding = pickFrom({Padding::Same, Padding::Valid});
    const Axis y = Axis::picked(padding, 1);
    const Axis x = Axis::picked(padding, 1);
    const Shape shape{1, y.input, x.input, pick(1, 3)};
    const Value input = a.small({1, y.output, x.output, pick(1, 3)}, a.data);
    const Value filter = a.small({shape[3], y.size, x.size, input.shape()[3]}, a.weights);
    std::vector<float> sums(elementCount(shape));
    forEachIndex(input.shape(), [&](const Ints& i) {
      forEachIndex({shape[3], y.size, x.size}, [&](const Ints& k) {
        const int64_t row = y.source(i[1], k[1]);
        const int64_t column = x.source(i[2], k[2]);
        if (row < 0 || column < 0) return;
        sums[(row * x.input + column) * shape[3] + k[0]] +=
            static_cast<float>(at(input, i) * at(filter, {k[0], k[1], k[2], i[3]}));
      });
    });
    OperatorCase{{Op::TransposeConv, TransposeConvOptions{padding, x.stride, y.stride}},
                 {list(shape), filter, input},
                 {a.encode(floats(shape, sums), a.data)}}
        .verify();
  });
}

TEST(PlainLoops, AveragePool) {
  forAll(100, [] {
    const Padding padding = pickFrom({Padding::Same, Padding::Valid});
    const Axis y = Axis::picked(padding, 1);
    const Axis x = Axis::picked(padding, 1);
    const Value input = ramp({2, y.input, x.input, 2});
    const Value want = tabulate({2, y.output, x.output, 2}, [&](const Ints& o) {
      Numbers covered;
      forEachIndex({y.size, x.size}, [&](const Ints& k) {
        const Ints i{o[0], y.source(o[1], k[0]), x.source(o[2], k[1]), o[3]};
        if (i[1] >= 0 && i[2] >= 0) covered.push_back(at(input, i));
      });
      return std::reduce(covered.begin(), covered.end()) / static_cast<double>(covered.size());
    });
    const Pool2DOptions options{padding, x.stride, y.stride, static_cast<int32_t>(x.size),
                                static_cast<int32_t>(y.size)};
    OperatorCase{{Op::AveragePool2D, options}, {input}, {want}}.verify();
  });
}

/// Two shapes that broadcast to `shape`.
std::pair<Shape, Shape> pickOperandShapes(const Shape& shape) {
  Shape a = shape;
  Shape b = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (pickBool()) (pickBool() ? a : b)[axis] = 1;
  }
  while (!b.empty() && b[0] == 1 && pickBool()) b.erase(b.begin());
  return pickBool() ? std::pair(a, b) : std::pair(b, a);
}

TEST(PlainLoops, Broadcast) {
  forAll(200, [] {
    const Arithmetic a = Arithmetic::picked();
    const Shape shape = pickEach(pick(0, 6), 1, 3);
    const auto shapes = pickOperandShapes(shape);
    const Value x = a.small(shapes.first, a.data);
    const Value y = a.small(shapes.second, a.data);
    const Value want = tabulate(shape, [&](const Ints& i) { return at(x, i) - at(y, i); });
    OperatorCase{Op::Sub, {x, y}, {a.encode(want, a.data)}}.verify();
  });
}

TEST(PlainLoops, BatchMatMul) {
  forAll(100, [] {
    const Arithmetic a = Arithmetic::picked();
    const Shape batch = pickEach(pick(0, 2), 1, 2);
    const auto batches = pickOperandShapes(batch);
    const BatchMatMulOptions options{pickBool(), pickBool()};
    const Shape sizes{pick(1, 8), pick(1, 5), pick(1, 40)};
    const auto matrix = [](const Ints& front, int64_t row, int64_t column, bool transposed) {
      return joinShapes(front, transposed ? Ints{column, row} : Ints{row, column});
    };
    const Value x = a.small(matrix(batches.first, sizes[0], sizes[1], options.adjX), a.data);
    const Value y = a.small(matrix(batches.second, sizes[1], sizes[2], options.adjY), a.data);
    const Value want = tabulate(joinShapes(batch, {sizes[0], sizes[2]}), [&](const Ints& o) {
      const Ints front(o.begin(), o.end() - 2);
      double sum = 0;
      for (int64_t k = 0; k < sizes[1]; ++k) {
        sum += at(x, matrix(front, o[batch.size()], k, options.adjX)) *
               at(y, matrix(front, k, o.back(), options.adjY));
      }
      return sum;
    });
    OperatorCase{{Op::BatchMatmul, options}, {x, y}, {a.encode(want, a.data)}}.verify();
  });
}

TEST(PlainLoops, Sum) {
  forAll(100, [] {
    const Value x = ramp(pickEach(pick(1, 5), 1, 3));
    const int64_t rank = x.type().rank();
    const Ints axes = pickEach(pick(0, 3), -rank, rank - 1);
    Shape kept = x.shape();
    Shape folded(rank, 1);
    for (const int64_t listed : axes) {
      const int64_t axis = (listed + rank) % rank;
      kept[axis] = 1;
      folded[axis] = x.shape()[axis];
    }
    const Value want = tabulate(kept, [&](const Ints& o) {
      double sum = 0;
      forEachIndex(folded, [&](Ints i) {
        std::ranges::transform(i, o, i.begin(), std::plus());
        sum += at(x, i);
      });
      return sum;
    });
    OperatorCase{{Op::Sum, ReducerOptions{true}}, {x, list(axes)}, {want}}.verify();
  });
}

TEST(PlainLoops, Transpose) {
  forAll(100, [] {
    const Value x = ramp(pickEach(pick(1, 6), 1, 3));
    Ints order;
    for (int64_t axis = 0; axis < x.type().rank(); ++axis)
      order.insert(order.begin() + pick(0, axis), axis);
    const Value want = tabulate(permuted(x.shape(), order), [&](const Ints& o) {
      Ints i(o.size());
      for (size_t axis = 0; axis < o.size(); ++axis) i[order[axis]] = o[axis];
      return at(x, i);
    });
    OperatorCase{Op::Transpose, {x, list(order)}, {want}}.verify();
  });
}

TEST(PlainLoops, StridedSlice) {
  forAll(300, [] {
    const Value x = ramp(pickEach(pick(1, 3), 1, 5));
    const int64_t rank = x.type().rank();
    const Ints begins = pickEach(rank, -7, 7);
    const Ints ends = pickEach(rank, -7, 7);
    const StridedSliceOptions options{pick32(0, 7), pick32(0, 7)};
    Ints steps;
    std::vector<Ints> taken(rank);
    Shape shape;
    for (int64_t axis = 0; axis < rank; ++axis) {
      const int64_t size = x.shape()[axis];
      const int64_t step = steps.emplace_back(pickFrom({1, 2, -1, -3}));
      const auto bound = [&](int64_t given, int32_t mask, int64_t open) {
        return (mask >> axis & 1) != 0 ? open : given + (given < 0 ? size : 0);
      };
      const int64_t begin = bound(begins[axis], options.beginMask, step > 0 ? 0 : size);
      const int64_t end = bound(ends[axis], options.endMask, step > 0 ? size : -1);
      for (int64_t i = step > 0 ? std::max<int64_t>(begin, 0) : std::min(begin, size - 1);
           i >= 0 && i < size && (end - i) * step > 0; i += step) {
        taken[axis].push_back(i);
      }
      shape.push_back(std::ssize(taken[axis]));
    }
    const Value want = tabulate(shape, [&](Ints i) {
      for (int64_t axis = 0; axis < rank; ++axis) i[axis] = taken[axis][i[axis]];
      return at(x, i);
    });
    OperatorCase{{Op::StridedSlice, options}, {x, list(begins), list(ends), list(steps)}, {want}}
        .verify();
  });
}

TEST(Threads, NeverChangeABit) {
  for (const DType dtype : {DType::Float32, DType::Int8, DType::Int16}) {
    const auto operand = [&](const Shape& shape, float scale = 1) {
      return noise(quantized(dtype, shape, scale), shape[0]);
    };
    const Shape shape{1, 30, 30, 150};
    const Value image = operand(shape);
    const Value sums = operand(shape, dtype == DType::Int8 ? 1e3 : 3e5);
    const OperatorCase cases[] = {
        {{Op::Conv2D, Conv2DOptions{Padding::Same, 1, 1}},
         {operand({1, 30, 30, 17}), operand({150, 3, 3, 17})},
         {sums}},
        {{Op::DepthwiseConv2D, DepthwiseConv2DOptions{Padding::Same, 1, 1}},
         {image, operand({1, 3, 3, 150})},
         {sums}},
        {{Op::MaxPool2D, Pool2DOptions{Padding::Same, 1, 1, 3, 3}}, {image}, {image}},
        {Op::Add, {image, sums}, {sums}},
        {Op::Mul, {image, operand({30, 1, 150})}, {sums}},
        {Op::Gelu, {image}, {image}},
        {Op::Mean, {image, ints({1}, {3})}, {operand({1, 30, 30})}},
        {Op::Transpose, {image, ints({4}, {0, 3, 1, 2})}, {operand({1, 150, 30, 30})}}};
    for (const OperatorCase& each : cases) {
      const ModelPtr model = each.model();
      const Value alone = runModel(model, {})[0];
      for (const int threads : {2, 7}) {
        EXPECT_TRUE(identical(runModel(model, {}, {.threads = threads})[0], alone))
            << operatorName(model->graphs[0].nodes[0]) << ' ' << nameOf(dtype);
      }
    }
  }
}

TEST(Rounding, DecidesWhereHalfAStepGoes) {
  const auto steps = [](int64_t stored, float scale = 1) {
    return fromIntegers(quantized(DType::Int8, {1, 1}, scale), Ints{stored});
  };
  const auto results = [&](Op code, int64_t a, int64_t b) {
    const ModelPtr model = OperatorCase{code, {steps(a), steps(b)}, {steps(0, 2)}}.model();
    return Ints{integersOf(runModel(model, {})[0])[0],
                integersOf(runModel(model, {}, {.rounding = Rounding::Single})[0])[0]};
  };
  // XNNPACK takes the ties of products to even, and those of sums up.
  EXPECT_EQ(results(Op::FullyConnected, 5, 1), (Ints{3, 2}));
  EXPECT_EQ(results(Op::Mul, 5, 1), (Ints{3, 2}));
  EXPECT_EQ(results(Op::Add, -2, -1), (Ints{-2, -1}));
  EXPECT_EQ(results(Op::Sub, -2, 1), (Ints{-2, -1}));
}

}  // namespace
}  // namespace cs::test
