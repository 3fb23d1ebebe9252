#include "core/ops/linear/prepared_weights.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "core/compute/products.h"
#include "core/ir/stored_matrix.h"

namespace cs {
namespace {

/// All that prepared weights depend on, but for the constant.
Ints formOf(DType lanes, const LinearPlan& plan) {
  Ints form{static_cast<int64_t>(lanes), plan.isDepthwise ? 1 : 0, panelWidth(lanes)};
  for (const auto& [groups, layout, firstChannel] : plan.products) {
    form.insert(form.end(), {layout.columns, layout.columnStride, layout.depth, layout.depthStride,
                             layout.offset, std::ssize(layout.taps), std::ssize(groups)});
    form.insert(form.end(), layout.taps.begin(), layout.taps.end());
    for (const RowGroup& group : groups) {
      form.push_back(std::ssize(group.taps));
      for (const Tap& tap : group.taps) form.push_back(tap.index);
    }
  }
  return form;
}

/// For two whose codes lie at the same place.
bool meanTheSame(const Value& a, const Value& b) {
  const auto blocksOf = [](const Value& value) {
    const auto placeOf = [](const Value& part) { return part.bytes().data(); };
    const std::shared_ptr<const StoredMatrix> stored = value.stored();
    return stored && stored->blockSize > 0 ? std::tuple(stored->code, placeOf(stored->blockScales),
                                                        placeOf(stored->blockZeroPoints))
                                           : std::tuple(DType(), placeOf({}), placeOf({}));
  };
  return a.shape() == b.shape() && sameEncoding(a.type(), b.type()) && blocksOf(a) == blocksOf(b);
}

struct Entry {
  Value constant;
  Ints form;
  std::weak_ptr<const PreparedWeights> weights;
};

struct Shelf {
  std::mutex mutex;
  std::multimap<const std::byte*, Entry> entries;
  std::atomic<int64_t> bytes = 0;
  std::atomic<int64_t> budget = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4;
};

/// Never destroyed, since Python may hold kernels to the very end.
Shelf& shelf() {
  static auto* const only = new Shelf;
  return *only;
}

}  // namespace

SharedWeights shareWeights(const Value& constant, DType lanes, const LinearPlan& plan,
                           FunctionRef<PreparedWeights()> prepare) {
  const std::byte* place = constant.source().data();
  Ints form = formOf(lanes, plan);
  {
    const std::scoped_lock lock(shelf().mutex);
    for (auto [at, end] = shelf().entries.equal_range(place); at != end; ++at) {
      const Entry& entry = at->second;
      if (entry.form != form || !meanTheSame(entry.constant, constant)) continue;
      if (auto weights = entry.weights.lock()) return {std::move(weights), true};
    }
  }
  auto made = std::make_unique<const PreparedWeights>(prepare());
  const int64_t size = constant.count() * elementSize(lanes);
  const std::scoped_lock lock(shelf().mutex);
  if (shelf().bytes + size > shelf().budget) return {std::move(made), false};
  shelf().bytes += size;
  const auto entry =
      shelf().entries.emplace(place, Entry{constant.unexpanded(), std::move(form), {}});
  const auto release = [entry, size](const PreparedWeights* weights) {
    delete weights;
    const std::scoped_lock erasing(shelf().mutex);
    shelf().entries.erase(entry);
    shelf().bytes -= size;
  };
  std::shared_ptr<const PreparedWeights> weights(made.release(), release);
  entry->second.weights = weights;
  return {std::move(weights), true};
}

int64_t setPreparedWeightsBudget(int64_t bytes) { return shelf().budget.exchange(bytes); }
int64_t preparedWeightsBytes() { return shelf().bytes; }

}  // namespace cs
