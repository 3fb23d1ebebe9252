#pragma once

#include "core/diagnose/compare/comparison.h"

// A comparison as people read it, in the window, on a terminal and in the report.

namespace cs {

/// Cells are made on request, from a comparison that must outlive the table.
struct ComparisonTable {
  struct Cell {
    /// Free of control characters.
    std::string text{};
    std::optional<double> number{};
  };
  struct Column {
    std::string title;
    /// What it means, in a few words.
    std::string help;
    bool isNumber;
    std::function<Cell(size_t row)> cell;
    /// What it shows of the local error, if that is what it shows.
    std::optional<Measure> measure{};
  };
  struct Row {
    /// kNoTensor for a row that is about no tensor of the model.
    TensorId tensor = kNoTensor;
    NodeId node = kNoNode;
    /// Null if it is sound.
    const std::string* fault = nullptr;
    bool isLeftOver = false;
  };

  std::vector<Column> columns;
  std::vector<Row> rows;
};

/// A row for each matched tensor. All but the total SQNR is of the local error.
ComparisonTable errorTable(const Comparison& comparison);
/// How each pair was matched, and then what is left over on each side.
ComparisonTable matchTable(const Comparison& comparison);
/// How operators differ from the reference's, and then what encodings lose, the costliest first.
ComparisonTable causeTable(const Comparison& comparison);
/// A row for each channel.
ComparisonTable channelErrorTable(const ComparedTensor& compared);

/// "3.6", or "exact".
std::string formatDb(double db);
/// The highest SQNR that a chart of the errors must show: a multiple of 20.
double chartFloorDb(const Comparison& comparison);

}  // namespace cs
