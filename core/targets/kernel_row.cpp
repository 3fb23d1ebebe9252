#include "core/targets/kernel_row.h"

#include <algorithm>
#include <cmath>

namespace cs {
namespace {

using namespace kernels;
using namespace types;

constexpr int kMostXnnpackRank = 6;

Slot slotAt(std::span<const Slot> slots, size_t index) {
  index = std::min(index, slots.size() - 1);
  while (slots[index] == Slot::Ditto) --index;
  return slots[index];
}

/// An operand or a result whose slot is Data.
struct Data {
  const TensorType& type;
  /// Negative for a result.
  int input;

  std::string role(const OperatorUse& use) const { return input < 0 ? "result" : use.role(input); }
};

std::vector<Data> dataOf(const KernelRow& row, const OperatorUse& use) {
  std::vector<Data> data;
  for (int i = 0; i < std::ssize(use.node.inputs); ++i) {
    if (use.has(i) && row.inputSlot(i) == Slot::Data) data.push_back({use.input(i), i});
  }
  for (size_t i = 0; i < use.node.outputs.size(); ++i) {
    if (use.node.outputs[i] != kNoTensor && slotAt(row.outputs, i) == Slot::Data)
      data.push_back({use.output(i), -1});
  }
  return data;
}

bool checkTypes(const KernelRow& row, const OperatorUse& use, const std::vector<Data>& data,
                Objections& objections) {
  const auto refuse = [&](const std::string& role, const TensorType& type, TypeSet taken) {
    const TypeSet own = typeSetOf(type);
    const std::string name = own == kExotic ? nameOf(type.dtype) : nameOfTypes(own);
    return objections.expect(false, "its {} is {}, where the kernel takes {}", role, name,
                             nameOfTypes(taken));
  };
  for (const Data& each : data) {
    if (!(typeSetOf(each.type) & row.types)) return refuse(each.role(use), each.type, row.types);
    if (each.type.dtype != data[0].type.dtype) {
      return objections.expect(false, "its {} is {} and its {} {}, where the kernel takes one type",
                               data[0].role(use), nameOf(data[0].type.dtype), each.role(use),
                               nameOf(each.type.dtype));
    }
  }
  for (size_t i = 0; i < use.node.inputs.size(); ++i) {
    if (use.has(i) && row.inputSlot(i) == Slot::Index && !use.inputIs(i, row.indices))
      return refuse(use.role(i), use.input(i), row.indices);
  }
  return true;
}

/// Whether some stored value of `a` is nearer to another stored value of `b` than to itself.
bool drifts(const TensorType& a, const TensorType& b) {
  const auto [lowest, highest] = rangeOf(a.dtype);
  return std::ranges::any_of(std::array{lowest, highest}, [&](int64_t stored) {
    const double real = static_cast<double>(stored - a.zeroPoint()) * a.scale();
    return std::abs(real - static_cast<double>(stored - b.zeroPoint()) * b.scale()) >
           0.5 * std::min(a.scale(), b.scale());
  });
}

void checkScales(const KernelRow& row, const OperatorUse& use, const std::vector<Data>& data,
                 Objections& objections) {
  const bool isCentred = row.scales == Scales::Rescaled || row.scales == Scales::ComparedAndCentred;
  for (const Data& each : data) {
    const TensorType& type = each.type;
    if (!(typeSetOf(type) & kQuantized) || !data[0].type.isQuantized()) continue;
    if (type.isPerChannel()) {
      objections.expect(false, "its {} has a scale for each channel, where the kernel reads one",
                        each.role(use));
    }
    if (isCentred && type.dtype == DType::Int16 && type.zeroPoint() != 0)
      objections.expect(false, "its {} is int16 with a zero point", each.role(use));
    if (row.scales <= Scales::Rescaled || sameEncoding(type, data[0].type)) continue;
    const bool isIgnored = row.scales <= Scales::IgnoredButByXnnpack;
    const bool xnnpackRefuses =
        row.scales == Scales::IgnoredButByXnnpack && type.dtype != DType::Int16;
    const KernelSets sets = !isIgnored || drifts(data[0].type, type) ? kAll
                            : xnnpackRefuses                         ? kXnnpack
                                                                     : 0;
    objections.expect(
        false, sets, "its {} is quantized differently from its {}, {}", each.role(use),
        data[0].role(use),
        isIgnored && sets == kAll ? "and the kernel does not rescale" : "which the kernel refuses");
  }
}

/// Whether the second operand is a scalar, or the first one's last axes.
bool repeatsRow(const OperatorUse& use) {
  const Shape& whole = use.inputShape(0);
  const Shape& part = use.inputShape(1);
  const auto first = std::ranges::find_if(part, [](int64_t size) { return size != 1; });
  return part.size() <= whole.size() &&
         std::equal(first, part.end(), whole.end() - (part.end() - first));
}

void checkRanks(const KernelRow& row, const OperatorUse& use, TypeSet type,
                Objections& objections) {
  const int64_t rank = use.rank();
  if (row.leastRank > 0 && use.around.hasFixedShape(use.node.inputs[0])) {
    objections.expect(std::ssize(use.inputShape()) >= row.leastRank,
                      "its {} has rank {}, where the kernel starts at {}", use.role(0),
                      use.inputShape().size(), row.leastRank);
  }
  objections.expect(rank <= row.mostRank, "it has rank {}, where the kernel stops at {}", rank,
                    row.mostRank);
  if (rank > row.mostBroadcastRank && use.broadcasts() && !(row.mergesAxes && repeatsRow(use))) {
    objections.expect(false, (type & row.repeatsRows) && repeatsRow(use) ? kReference : kAll,
                      "it broadcasts at rank {}, where the kernel stops at {}", rank,
                      row.mostBroadcastRank);
  }
  objections.expect(rank <= kMostXnnpackRank || !(type & row.delegated), kXnnpack,
                    "it has rank {}, where the kernel stops at {}", rank, kMostXnnpackRank);
}

}  // namespace

Slot KernelRow::inputSlot(size_t index) const { return slotAt(inputs, index); }

void checkAgainst(const KernelRow& row, const OperatorUse& use, Objections& objections) {
  const std::vector<Data> data = dataOf(row, use);
  if (!checkTypes(row, use, data, objections)) return;
  checkScales(row, use, data, objections);
  checkRanks(row, use, data.empty() ? 0 : typeSetOf(data[0].type), objections);
  objections.expect(!row.needsOptions || use.node.options.table(), "it has no option table");
  if (row.demands) row.demands(use, objections);
}

void expectResultEncoding(const OperatorUse& use, Objections& objections, double scale,
                          int64_t zeroPoint, double tolerance, KernelSets sets) {
  const TensorType& result = use.output();
  objections.expect(
      std::abs(result.scale() - scale) <= tolerance * scale && result.zeroPoint() == zeroPoint,
      sets, "its result has scale {} and zero point {}, where the kernel writes 1/{} and {}",
      result.scale(), result.zeroPoint(), 1 / scale, zeroPoint);
}

}  // namespace cs
