#include "core/ir/value.h"

#include <algorithm>
#include <mutex>

#include "core/base/error.h"
#include "core/ir/convert.h"
#include "core/ir/stored_matrix.h"
#include "core/ir/tensor_list.h"

namespace cs {
namespace {

int64_t byteSize(const TensorType& type) { return type.count() * elementSize(type.dtype); }

TensorTypePtr checked(TensorType type) {
  requireSaneType(type);
  return std::make_shared<TensorType>(std::move(type));
}

}  // namespace

Value::Value(TensorType type, const Bytes& bytes) : type_(checked(std::move(type))) {
  if (bytes.size() != byteSize(*type_)) {
    fail("{} takes {} bytes, not {}", formatType(*type_), byteSize(*type_), bytes.size());
  }
  const bool aligned = reinterpret_cast<uintptr_t>(bytes.data()) % elementSize(dtype()) == 0;
  bytes_ = aligned && bytes.data() ? bytes : Bytes::copyOf(bytes.text());
}

struct Value::Expansion {
  std::shared_ptr<const StoredMatrix> stored;
  std::mutex mutex;
  Bytes elements;
};

Value Value::standingFor(std::shared_ptr<const StoredMatrix> stored) {
  Value value;
  value.type_ = stored->type;
  value.bytes_ = stored->codes;
  value.expansion_ = std::make_shared<Expansion>();
  value.expansion_->stored = std::move(stored);
  return value;
}

std::shared_ptr<const StoredMatrix> Value::stored() const {
  return expansion_ ? expansion_->stored : nullptr;
}

const Bytes& Value::expanded() const {
  auto& [stored, mutex, elements] = *expansion_;
  const std::scoped_lock lock(mutex);
  if (!elements.data()) elements = stored->expand(0, stored->rows()).bytes();
  return elements;
}

Value Value::allocate(TensorTypePtr type) {
  const int64_t size = byteSize(*type);
  Value value;
  value.type_ = std::move(type);
  value.bytes_ = {allocateBytes(size), size};
  return value;
}

Value Value::allocate(TensorType type) { return allocate(checked(std::move(type))); }

Value Value::zeros(TensorType type) {
  if (type.isQuantized()) return quantize(zeros({DType::Float32, type.shape}), type);
  Value value = allocate(std::move(type));
  if (value.dtype() == DType::String) {
    std::ranges::fill(value.writable<std::string_view>(), "");
  } else {
    std::memset(value.writableBytes(), 0, value.bytes().size());
  }
  return value;
}

Value Value::ofStrings(Shape shape, std::span<const std::string_view> strings) {
  const auto viewBytes = static_cast<int64_t>(strings.size_bytes());
  int64_t size = viewBytes;
  for (const std::string_view text : strings) size += std::ssize(text);
  std::shared_ptr<std::byte> block = allocateBytes(size);
  auto* view = reinterpret_cast<std::string_view*>(block.get());
  auto* characters = reinterpret_cast<char*>(block.get() + viewBytes);
  for (const std::string_view text : strings) {
    std::construct_at(view++, characters, text.size());
    characters = std::ranges::copy(text, characters).out;
  }
  return {{DType::String, std::move(shape)}, {std::move(block), viewBytes}};
}

Value Value::viewedAs(TensorTypePtr type) const {
  if (byteSize(*type) != bytes().size() ||
      (type->dtype == DType::String) != (dtype() == DType::String)) {
    fail("{} cannot be seen as {}", formatType(*type_), formatType(*type));
  }
  if (elementSize(type->dtype) > elementSize(dtype())) return {*type, bytes()};
  Value view;
  view.type_ = std::move(type);
  view.bytes_ = bytes();
  return view;
}

Value Value::reshaped(Shape shape) const {
  return viewedAs(checked(type_->withShape(std::move(shape))));
}

Value Value::entry(int64_t index) const {
  const TensorType entryType = type_->withShape(subShape(shape(), 1, type_->rank()));
  return {entryType, bytes().slice(index * byteSize(entryType), byteSize(entryType))};
}

Value Value::clone() const {
  if (dtype() == DType::String) return ofStrings(shape(), as<std::string_view>());
  Value copy;
  copy.type_ = type_;
  copy.bytes_ = Bytes::copyOf(bytes().text());
  return copy;
}

void Value::requireElementType(DType wanted) const {
  if (memoryType(dtype()) != wanted) {
    fail("an operand is {} where {} is needed", nameOf(dtype()), nameOf(wanted));
  }
}

bool identical(const Value& a, const Value& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (TensorList::heldBy(a) && !identical(visibleElements(a), visibleElements(b))) return false;
  if (a.dtype() != DType::String) return a.bytes().text() == b.bytes().text();
  return std::ranges::equal(a.as<std::string_view>(), b.as<std::string_view>());
}

Value stack(std::span<const Value> entries) {
  require(!entries.empty(), "there is nothing to stack");
  TensorType type = entries[0].type();
  type.shape.insert(type.shape.begin(), std::ssize(entries));
  if (type.isPerChannel()) type.quantization = nullptr;
  Value result = Value::allocate(std::move(type));
  std::byte* next = result.writableBytes();
  for (const Value& entry : entries) {
    if (entry.dtype() != result.dtype() || entry.shape() != entries[0].shape()) {
      fail("{} and {} cannot be stacked", formatType(entries[0].type()), formatType(entry.type()));
    }
    next = std::copy_n(entry.bytes().data(), entry.bytes().size(), next);
  }
  return result.dtype() == DType::String ? result.clone() : result;
}

}  // namespace cs
