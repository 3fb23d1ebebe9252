#include <map>
#include <numeric>

#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/movement.h"

namespace cs::ops {
namespace {

DType indexType(const TensorType& declared, DType fallback) {
  return isInteger(declared.dtype) && elementSize(declared.dtype) > 1 ? declared.dtype : fallback;
}

/// Elements in the same order that doubles can tell apart, which large int64 are not.
Value comparable(const Value& value) {
  if (value.dtype() != DType::Int64) return value;
  Ints ranks = integersOf(value);
  Ints sorted = ranks;
  std::ranges::sort(sorted);
  for (int64_t& x : ranks) x = std::ranges::lower_bound(sorted, x) - sorted.begin();
  return fromIntegers(value.type(), ranks);
}

int64_t searchAxis(const OpView& op) { return op.axis(op.integer(1), op.input().rank()); }

Types inferArgExtreme(const OpView& op) {
  Shape shape = op.input().shape;
  const int64_t axis = searchAxis(op);
  op.check(shape[axis] > 0, 0, "is empty along axis {}", axis);
  shape.erase(shape.begin() + axis);
  return {{indexType(op.output(), DType::Int64), shape}};
}

/// Of equal elements, the first wins.
template <class Beats>
int64_t winnerOf(const double* numbers, int64_t count, int64_t stride) {
  int64_t winner = 0;
  double best = numbers[0];
  for (int64_t i = 1; i < count; ++i) {
    const double number = numbers[i * stride];
    winner = Beats()(number, best) ? i : winner;
    best = Beats()(number, best) ? number : best;
  }
  return winner;
}

template <class Beats>
Kernel prepareArgExtreme(const OpView& op) {
  return [split = splitAt(op.input().shape, searchAxis(op))](Call& call) {
    const Value input = comparable(call.input());
    Ints best(split.outer * split.inner);
    const int64_t slabSize = split.size * split.inner;
    const int64_t slabsAtOnce = std::min(split.outer, 4096 / slabSize + 1);
    std::vector<double> numbers(slabsAtOnce * slabSize);
    for (int64_t first = 0; first < split.outer; first += slabsAtOnce) {
      const int64_t slabs = std::min(slabsAtOnce, split.outer - first);
      readNumbers(input, first * slabSize, std::span(numbers).first(slabs * slabSize));
      for (int64_t slab = 0; slab < slabs; ++slab) {
        for (int64_t inner = 0; inner < split.inner; ++inner) {
          best[(first + slab) * split.inner + inner] =
              winnerOf<Beats>(&numbers[slab * slabSize + inner], split.size, split.inner);
        }
      }
    }
    call.setOutput(0, fromIntegers(call.outputType(), best));
  };
}

Types inferTopK(const OpView& op) {
  Shape shape = op.withRankAtLeast(0, 1).shape;
  const int64_t k = op.integer(1);
  op.check(k >= 0 && k <= shape.back(), 1, "is {} for rows of {}", k, shape.back());
  shape.back() = k;
  return {op.input().withShape(shape), {indexType(op.output(1), DType::Int32), shape}};
}

Kernel prepareTopK(const OpView& op) {
  return [depth = op.input().dim(-1), k = op.output().dim(-1)](Call& call) {
    const Value input = comparable(call.input());
    std::vector<double> row(depth);
    Ints order(depth);
    Ints indices;
    Ints offsets;
    for (int64_t start = 0; start < call.input().count(); start += depth) {
      readNumbers(input, start, row);
      std::ranges::replace_if(row, [](double x) { return std::isnan(x); }, INFINITY);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::partial_sort(order, order.begin() + k, {},
                                [&](int64_t i) { return std::pair(-row[i], i); });
      for (const int64_t index : std::span(order).first(k)) {
        indices.push_back(index);
        offsets.push_back(start + index);
      }
    }
    gatherRuns(call.input(), offsets, 1, call.output(0));
    call.setOutput(1, fromIntegers(call.outputType(1), indices));
  };
}

struct Distinct {
  explicit Distinct(const Value& value) {
    std::map<std::string, int64_t> numbers;
    for (int64_t i = 0; i < value.count(); ++i) {
      const std::string text = formatElement(value, i);
      const auto [entry, isNew] =
          numbers.try_emplace(isFloat(value.dtype()) && text == "-0" ? "0" : text, firsts.size());
      if (isNew) firsts.push_back(i);
      indices.push_back(entry->second);
    }
  }

  /// Where each distinct element first occurs, and which of them each element is.
  Ints firsts;
  Ints indices;
};

Types inferUnique(const OpView& op) {
  const TensorType& input = op.withRank(0, 1);
  return {input.withShape({std::ssize(Distinct(op.value(0)).firsts)}),
          {indexType(op.output(1), DType::Int32), input.shape}};
}

Kernel prepareUnique(const OpView&) {
  return [](Call& call) {
    const Distinct distinct(call.input());
    gatherRuns(call.input(), distinct.firsts, 1, call.output(0));
    call.setOutput(1, fromIntegers(call.outputType(1), distinct.indices));
  };
}

Types inferWhere(const OpView& op) {
  const Value condition = cast(op.value(0), DType::Bool);
  return {
      {DType::Int64, {std::ranges::count_if(condition.as<Boolean>(), isTrue), op.input().rank()}}};
}

Kernel prepareWhere(const OpView&) {
  return [](Call& call) {
    const Value condition = cast(call.input(), DType::Bool);
    int64_t* next = call.out<int64_t>().data();
    for (int64_t i = 0; i < condition.count(); ++i) {
      if (isTrue(condition.as<Boolean>()[i]))
        next = std::ranges::copy(unravel(i, condition.shape()), next).out;
    }
  };
}

Kernel prepareBucketize(const OpView& op) {
  const std::vector<float> boundaries = op.options<BucketizeOptions>().boundaries;
  require(std::ranges::is_sorted(boundaries), "the boundaries do not ascend");
  return [boundaries](Call& call) {
    const std::span<int32_t> buckets = call.out<int32_t>();
    for (int64_t i = 0; i < std::ssize(buckets); ++i) {
      buckets[i] = static_cast<int32_t>(
          std::ranges::upper_bound(boundaries, realAt(call.input(), i)) - boundaries.begin());
    }
  };
}

constexpr OpDef kOperators[] = {
    {.code = Op::ArgMax,
     .category = Category::Reduction,
     .inputs = "input #axis",
     .infer = inferArgExtreme,
     .prepare = prepareArgExtreme<std::greater<>>},
    {.code = Op::ArgMin,
     .category = Category::Reduction,
     .inputs = "input #axis",
     .infer = inferArgExtreme,
     .prepare = prepareArgExtreme<std::less<>>},
    {.code = Op::TopkV2,
     .category = Category::Indexing,
     .inputs = "input #k",
     .outputs = "values indices",
     .infer = inferTopK,
     .prepare = prepareTopK,
     .scaling = Scaling::Shared},
    {.code = Op::Unique,
     .category = Category::Indexing,
     .outputs = "values indices",
     .infer = inferUnique,
     .prepare = prepareUnique},
    {.code = Op::Where,
     .category = Category::Indexing,
     .inputs = "condition",
     .infer = inferWhere,
     .prepare = prepareWhere},
    {.code = Op::Bucketize,
     .category = Category::Indexing,
     .infer = [](const OpView& op) { return Types{{DType::Int32, op.input().shape}}; },
     .prepare = prepareBucketize},
};

}  // namespace

Family searches() { return kOperators; }

}  // namespace cs::ops
