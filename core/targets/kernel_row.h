#pragma once

#include <array>

#include "core/targets/objections.h"
#include "core/targets/operator_use.h"

namespace cs {

/// What an operand or result must be.
enum class Slot : uint8_t {
  /// As the one before it.
  Ditto,
  /// Of one of the row's types, and the same as every other of its kind.
  Data,
  /// Of one of the row's index types.
  Index,
  Free,
};

/// What a kernel does with the scales and zero points of its data.
enum class Scales : uint8_t {
  Unconstrained,
  /// Converts between them. For int16 it knows no zero point.
  Rescaled,
  /// Works on the stored values, which is right only if all are quantized alike.
  Ignored,
  /// The same, and XNNPACK refuses any difference in 8 bits.
  IgnoredButByXnnpack,
  /// Refuses any difference.
  Compared,
  /// The same, and for int16 any zero point.
  ComparedAndCentred,
};

constexpr int8_t kAnyRank = INT8_MAX;

/// What one runtime's kernel for an operator takes.
struct KernelRow {
  Op code;
  TypeSet types;
  std::array<Slot, 5> inputs{Slot::Data};
  std::array<Slot, 2> outputs{Slot::Data};
  TypeSet indices = types::kI32;
  Scales scales = Scales::Rescaled;
  int8_t leastRank = 0;
  int8_t mostRank = kAnyRank;
  /// Where the operands' shapes differ.
  int8_t mostBroadcastRank = kAnyRank;
  /// For these types, the optimized kernel repeats a scalar or a row at any rank.
  TypeSet repeatsRows = 0;
  /// So does every kernel, for every type, since it merges the axes first.
  bool mergesAxes = false;
  /// For these types XNNPACK takes the operator, and then refuses the model above rank 6.
  TypeSet delegated = 0;
  /// Without an option table the kernel reads zeros, which here mean something else.
  bool needsOptions = false;
  /// What else it demands. It is called once the types have passed.
  void (*demands)(const OperatorUse&, Objections&) = nullptr;

  Slot inputSlot(size_t index) const;
};

void checkAgainst(const KernelRow& row, const OperatorUse& use, Objections& objections);

/// That the result has this scale, within a relative tolerance, and zero point.
void expectResultEncoding(const OperatorUse& use, Objections& objections, double scale,
                          int64_t zeroPoint, double tolerance = 0, KernelSets sets = kernels::kAll);

}  // namespace cs
