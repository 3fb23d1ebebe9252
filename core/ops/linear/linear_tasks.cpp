#include "core/ops/linear/linear_tasks.h"

#include "core/base/division.h"
#include "core/ops/linear/linear_arithmetic.h"

namespace cs {
namespace {

/// An operand up to this size stays in the second-level cache beside the other.
constexpr int64_t kCachedBytes = 256 << 10;
/// Weights that do not stay are taken a panel at a time, by bands of this many rows that do.
constexpr int64_t kTallBand = 252;

using Band = std::vector<RowBlock>;

int64_t rowsOf(const Product& product) {
  int64_t rows = 0;
  for (const RowGroup& group : product.groups) rows += std::ssize(group.rows);
  return rows;
}

/// Of about equal heights, and as many as `parts` threads can share evenly.
std::vector<Band> bandsOf(const Product& product, int64_t mostRows, int64_t parts) {
  const int64_t count = roundedUp(wholeUnits(rowsOf(product), mostRows), parts);
  const int64_t height =
      wholeUnits(rowsOf(product), std::max<int64_t>(count, 1) * kTileRows) * kTileRows;
  std::vector<Band> bands;
  int64_t room = 0;
  for (size_t group = 0; group < product.groups.size(); ++group) {
    const int64_t rows = std::ssize(product.groups[group].rows);
    for (int64_t row = 0; row < rows;) {
      if (room <= 0) {
        bands.emplace_back();
        room += height;
      }
      const int64_t left = rows - row;
      int64_t taken =
          std::min({left, kBlockRows, roundedUp(std::max<int64_t>(room, 1), kTileRows)});
      // A last block of a few rows would be a slow tile.
      if (left - taken < kTileRows) taken = left <= kBlockRows ? left : kBlockRows - kTileRows;
      bands.back().push_back({group, row, taken});
      room -= taken;
      row += taken;
    }
  }
  return bands;
}

/// How often the inner loop runs for the band and that many columns.
int64_t passesOver(const Band& band, const Product& product, int64_t columns,
                   const PackedWeights* weights, DType input) {
  int64_t passes = 0;
  for (const RowBlock& block : band) {
    const int64_t taps = std::ssize(product.groups[block.group].taps);
    passes +=
        weights ? wholeUnits(block.rows, kTileRows) * taps * weights->stepsPerTap() : block.rows;
  }
  const int64_t width = weights ? weights->panelWidth() : vectorWidth(input);
  return std::max<int64_t>(passes * wholeUnits(columns, width), 1);
}

/// Stays two blocks ahead of the bands, which move through the input at an even pace. Those of a
/// border do not, and get nothing.
Lookahead inputAhead(const RowBlock& block, const Product& product, int64_t rows, int64_t passes,
                     const Value& input) {
  const RowGroup& group = product.groups[block.group];
  if (group.taps.empty() || 2 * std::ssize(group.rows) < rows) return {};
  const int64_t rowBytes = input.bytes().size() / rows;
  const int64_t row = group.outputRows[block.firstRow] / product.weights.columns + 2 * kBlockRows;
  const int64_t lastTap = group.taps.back().offset * elementSize(input.dtype());
  return {static_cast<uintptr_t>(row * rowBytes + lastTap),
          std::min(wholeUnits(block.rows * rowBytes, passes), 4 * kCacheLine)};
}

}  // namespace

std::vector<LinearTask> tasksFor(const LinearPlan& plan, size_t index, const PackedWeights* weights,
                                 const Value& input, int64_t threads) {
  const Product& product = plan.products[index];
  const int64_t columns = product.weights.columns;
  const int64_t rows = rowsOf(product);
  const bool staysCached = !weights || weights->offsetOf(columns) <= kCachedBytes;
  // A thread that keeps to its own rows finds its input in its own cache. With few rows and many
  // weights, it is better to share out the weights.
  const bool sharesRows = std::ssize(plan.products) < threads &&
                          (staysCached || columns < 4 * threads * weights->panelWidth());
  const int64_t parts = sharesRows ? threads : 1;
  std::vector<LinearTask> tasks;

  if (weights && rows == 1) {
    // Its weights are read once, in several streams that the processor follows by itself.
    const Band band = bandsOf(product, 1, 1)[0];
    const int64_t width = threads == 1 ? columns : kMaxPanelWidth;
    for (int64_t first = 0; first < columns; first += width)
      tasks.push_back({index, band, first, std::min(first + width, columns), kMaxPanelWidth});
    return tasks;
  }
  if (!weights || (staysCached && rows > kTallBand)) {
    const bool fetches = input.bytes().size() > kCachedBytes && plan.products.size() == 1;
    for (const Band& band : bandsOf(product, kBlockRows, parts)) {
      const int64_t passes = passesOver(band, product, columns, weights, input.dtype());
      tasks.push_back({index, band, 0, columns, 0, false,
                       fetches ? inputAhead(band[0], product, rows, passes, input) : Lookahead()});
    }
    return tasks;
  }
  const int64_t width = weights->panelWidth();
  for (const Band& band : bandsOf(product, kTallBand, parts)) {
    const int64_t passes = passesOver(band, product, width, weights, input.dtype());
    const int64_t step = std::min(wholeUnits(weights->offsetOf(width), passes), kCacheLine);
    for (int64_t first = 0; first < columns; first += width) {
      const int64_t end = std::min(first + width, columns);
      tasks.push_back({index,
                       band,
                       first,
                       end,
                       0,
                       true,
                       {static_cast<uintptr_t>(weights->offsetOf(end)), step}});
    }
  }
  return tasks;
}

}  // namespace cs
