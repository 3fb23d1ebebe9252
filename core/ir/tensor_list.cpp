#include "core/ir/tensor_list.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace cs {
namespace {

/// A list travels as the deleter of its Value's bytes, where its type identifies it.
struct ListOwner {
  void operator()(const std::byte*) const {}

  TensorList list;
  std::shared_ptr<const int32_t> size;
};

}  // namespace

/// Item i is found by following the bits of i + 1, from the lowest up to the highest that is set.
struct TensorList::Branch {
  Value item;
  std::array<BranchPtr, 2> children;
};

const TensorList* TensorList::heldBy(const Value& value) {
  const auto* owner = std::get_deleter<ListOwner>(value.bytes().owner());
  return owner && value.dtype() == DType::Variant ? &owner->list : nullptr;
}

Value TensorList::toValue() const {
  ListOwner owner{*this, std::make_shared<int32_t>(static_cast<int32_t>(size_))};
  const auto* element = reinterpret_cast<const std::byte*>(owner.size.get());
  return {{DType::Variant}, {{element, std::move(owner)}, sizeof(int32_t)}};
}

void TensorList::requireIndex(int64_t index) const {
  require(index >= 0 && index < size_, "index {} is outside a list of {}", index, size_);
}

Value TensorList::at(int64_t index) const {
  requireIndex(index);
  const Branch* branch = root_.get();
  for (int64_t path = index + 1; branch && path > 1; path /= 2)
    branch = branch->children[path % 2].get();
  return branch ? branch->item : Value();
}

std::vector<Value> TensorList::items() const {
  std::vector<Value> all;
  for (int64_t i = 0; i < size_; ++i) all.push_back(at(i));
  return all;
}

TensorList::BranchPtr TensorList::withItem(const BranchPtr& branch, int64_t path, Value item) {
  auto copy = std::make_shared<Branch>(branch ? *branch : Branch());
  if (path == 1) {
    copy->item = std::move(item);
  } else {
    copy->children[path % 2] = withItem(copy->children[path % 2], path / 2, std::move(item));
  }
  return copy;
}

void TensorList::set(int64_t index, Value item) {
  requireIndex(index);
  require(kindOf(item.dtype()) != DTypeKind::Handle, "a list cannot hold a {}",
          nameOf(item.dtype()));
  if (itemShape_ && !fitsShape(item.shape(), *itemShape_)) {
    fail("an item of shape {} does not fit a list of {}", formatShape(item.shape()),
         formatShape(*itemShape_));
  }
  root_ = withItem(root_, index + 1, std::move(item));
}

void TensorList::resize(int64_t size) {
  require(size >= 0 && size <= kLongest, "a list has from 0 to {} items, not {}", kLongest, size);
  for (int64_t i = size; i < size_; ++i) {
    if (at(i)) root_ = withItem(root_, i + 1, {});
  }
  size_ = size;
}

Value joinItems(const TensorType& type, std::span<const Value> items, int64_t unsetCount) {
  Value joined = Value::zeros(type);
  int64_t at = 0;
  for (const Value& item : items) {
    const int64_t size = item ? item.bytes().size() : unsetCount * elementSize(type.dtype);
    if (item && item.dtype() != type.dtype)
      fail("the list holds {} where {} is needed", nameOf(item.dtype()), nameOf(type.dtype));
    require(at + size <= joined.bytes().size(), "the items do not fit {}", formatShape(type.shape));
    if (item) std::copy_n(item.bytes().data(), size, joined.writableBytes() + at);
    at += size;
  }
  return type.dtype == DType::String ? joined.clone() : joined;
}

Value visibleElements(const Value& value) {
  const TensorList* list = TensorList::heldBy(value);
  if (!list) return value;
  const std::vector<Value> items = list->items();
  const auto first = std::ranges::find_if(items, &Value::operator bool);
  if (first == items.end()) return Value::zeros({DType::Float32, {list->size()}});
  int64_t count = 0;
  bool canStack = first->type().rank() < limits::kRank &&
                  first->count() * list->size() <= limits::kTensorElements &&
                  first->bytes().size() * list->size() <= limits::kTensorBytes;
  for (const Value& item : items) {
    if (!item) continue;
    if (item.dtype() != first->dtype()) return value;
    count += item.count();
    canStack &= item.shape() == first->shape();
  }
  if (!canStack) return joinItems({first->dtype(), {count}}, items, 0);
  return joinItems({first->dtype(), joinShapes({list->size()}, first->shape())}, items,
                   first->count());
}

}  // namespace cs
