#pragma once

#include "core/base/bytes.h"
#include "core/ir/tensor_type.h"

namespace cs {

struct StoredMatrix;

using TensorTypePtr = std::shared_ptr<const TensorType>;

/// A tensor's elements, dense and row-major, as `memoryType` describes. Copies share them.
///
/// Only whoever allocated a Value writes to it, and only before handing it on. From then on it is
/// immutable, and any thread may read it.
class Value {
 public:
  /// No value: an absent operand, or a tensor not computed yet.
  Value() = default;
  /// Shares `bytes`, unless they are misaligned.
  Value(TensorType type, const Bytes& bytes);
  /// The elements are made when they are first asked for, and go with the last copy.
  static Value standingFor(std::shared_ptr<const StoredMatrix> stored);

  /// The elements are uninitialised. `type` must have passed requireSaneType.
  static Value allocate(TensorTypePtr type);
  static Value allocate(TensorType type);
  /// Real zeros: the zero point, in a quantized type.
  static Value zeros(TensorType type);
  /// Copies the characters, so the views need not outlive the call.
  static Value ofStrings(Shape shape, std::span<const std::string_view> strings);

  template <class T>
  static Value of(Shape shape, const std::vector<T>& elements) {
    return {{dtypeOf<T>(), std::move(shape)},
            Bytes::copyOf(asText(elements.data(), std::ssize(elements)))};
  }

  explicit operator bool() const { return type_ != nullptr; }
  const TensorType& type() const { return *type_; }
  const TensorTypePtr& sharedType() const { return type_; }
  DType dtype() const { return type_->dtype; }
  const Shape& shape() const { return type_->shape; }
  int64_t count() const { return type_->count(); }
  const Bytes& bytes() const { return expansion_ ? expanded() : bytes_; }

  /// Null unless it stands for one.
  std::shared_ptr<const StoredMatrix> stored() const;
  /// The stored matrix's codes, or else the elements: what tells one weight from another.
  const Bytes& source() const { return bytes_; }
  /// A copy that does not keep a stored matrix's elements alive.
  Value unexpanded() const { return expansion_ ? standingFor(stored()) : *this; }

  /// Throws unless T is the element type.
  template <class T>
  std::span<const T> as() const {
    if (dtype() != dtypeOf<T>()) requireElementType(dtypeOf<T>());
    return {reinterpret_cast<const T*>(bytes().data()), bytes().size() / sizeof(T)};
  }
  template <class T>
  std::span<T> writable() {
    return {const_cast<T*>(as<T>().data()), bytes_.size() / sizeof(T)};
  }
  std::byte* writableBytes() { return const_cast<std::byte*>(bytes_.data()); }

  /// The same bytes under another type of equal size.
  Value viewedAs(TensorTypePtr type) const;
  Value reshaped(Shape shape) const;
  /// Entry `index` of the first axis, sharing the bytes.
  Value entry(int64_t index) const;
  /// A copy that its receiver may write to.
  Value clone() const;

 private:
  struct Expansion;

  void requireElementType(DType wanted) const;
  const Bytes& expanded() const;

  TensorTypePtr type_;
  Bytes bytes_;
  std::shared_ptr<Expansion> expansion_;
};

/// Equal shapes, element types and bits.
bool identical(const Value& a, const Value& b);

/// Values of one type, joined along a new first axis.
Value stack(std::span<const Value> entries);

}  // namespace cs
