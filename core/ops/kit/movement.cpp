#include "core/ops/kit/movement.h"

#include <algorithm>

#include "core/ir/convert.h"

namespace cs {
namespace {

int64_t commonElementSize(const Value& source, const Value& target) {
  if (source.dtype() != target.dtype() &&
      memoryType(source.dtype()) != memoryType(target.dtype())) {
    fail("{} elements cannot be moved into {}", nameOf(source.dtype()), nameOf(target.dtype()));
  }
  return elementSize(source.dtype());
}

}  // namespace

void copyElements(const Shape& shape, const Value& source, const View& from, Value& target,
                  const View& to, int threads) {
  copyStrided(shape, commonElementSize(source, target), source.bytes().data(), from,
              target.writableBytes(), to, threads);
}

void copyRun(const Value& source, int64_t from, Value& target, int64_t to, int64_t count) {
  const int64_t size = commonElementSize(source, target);
  std::copy_n(source.bytes().data() + from * size, count * size,
              target.writableBytes() + to * size);
}

void fillWith(Value& target, const Value& element) {
  fillElements(target.writableBytes(), target.count(), element.bytes().data(),
               commonElementSize(element, target));
}

void fillWithZero(Value& target) {
  if (target.type().isPerChannel()) {
    copyRun(Value::zeros(target.type()), 0, target, 0, target.count());
  } else {
    fillWith(target, Value::zeros(target.type().withShape({})));
  }
}

void fillWithStoredZero(Value& target) { fillWith(target, Value::zeros({target.dtype(), {}})); }

void gatherRuns(const Value& source, std::span<const int64_t> offsets, int64_t length,
                Value& target) {
  const int64_t size = commonElementSize(source, target);
  const std::byte* const first = source.bytes().data();
  std::byte* next = target.writableBytes();
  for (const int64_t offset : offsets) {
    if (offset >= 0) std::copy_n(first + offset * size, length * size, next);
    next += length * size;
  }
}

Ints offsetsOfCoordinates(const Value& indices, int64_t depth, const Shape& shape) {
  const Ints coordinates = integersOf(indices);
  const Ints strides = stridesOf(shape);
  Ints offsets(depth > 0 ? indices.count() / depth
                         : elementCount(indices.shape(), 0, indices.type().rank() - 1));
  for (size_t i = 0; i < coordinates.size(); ++i) {
    offsets[i / depth] +=
        checkedIndex(coordinates[i], shape[i % depth], "indices") * strides[i % depth];
  }
  return offsets;
}

Kernel shareInput(const OpView&) {
  return [](Call& call) { call.setOutput(0, call.input()); };
}

Kernel rearrange(const Rearrangement& plan) {
  return [copy = StridedCopy(plan.walked, plan.source, {0, stridesOf(plan.walked)})](Call& call) {
    copy(commonElementSize(call.input(), call.output()), call.input().bytes().data(),
         call.output().writableBytes(), call.threads());
  };
}

}  // namespace cs
