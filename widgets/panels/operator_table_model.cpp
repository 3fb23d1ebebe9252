#include "widgets/panels/operator_table_model.h"

#include <cmath>

#include "core/base/spreadsheet.h"
#include "widgets/text.h"

namespace cs {

void OperatorTableModel::setContent(FactsPtr facts, std::vector<Colouring> scales) {
  beginResetModel();
  facts_ = std::move(facts);
  scales_ = std::move(scales);
  rows_.clear();
  for (int32_t graph = 0; facts_ && graph < std::ssize(facts_->model().graphs); ++graph) {
    for (NodeId node = 0; node < std::ssize(facts_->graph(graph).nodes); ++node)
      rows_.push_back({graph, node});
  }
  if (sortColumn_ != kIndex || sortOrder_ != Qt::AscendingOrder) sortRows();
  endResetModel();
}

int OperatorTableModel::rowOf(NodeRef node) const {
  const auto row = std::ranges::find(rows_, node);
  return row == rows_.end() ? -1 : static_cast<int>(row - rows_.begin());
}

std::string OperatorTableModel::textOf(NodeRef ref, int column) const {
  const Graph& graph = facts_->graph(ref.graph);
  const Node& node = facts_->node(ref);
  switch (column) {
    case kIndex:
      return ref.graph == 0 ? std::to_string(ref.node)
                            : fmt::format("{} in {}", ref.node, ref.graph);
    case kOperator: return printable(shownName(node));
    case kName: return printable(nodeName(graph, node));
    case kOutput:
      return graph.hasTensor(node.output())
                 ? formatType(facts_->shownType({ref.graph, node.output()}))
                 : "";
    default: {
      const Colouring& scale = scales_[column - kFirstScale];
      return std::isnan(scale.valueOf(ref)) ? "" : scale.format(scale.valueOf(ref));
    }
  }
}

QString OperatorTableModel::totals() const {
  std::string text = "Total: " + plural(std::ssize(rows_), "operator");
  for (const Colouring& scale : scales_) {
    if (scale.total) text += fmt::format("  ·  {} {}", scale.name, scale.format(*scale.total));
  }
  return toQt(text);
}

QString OperatorTableModel::asText(const std::vector<int>& rows) const {
  QStringList cells;
  for (int column = 0; column < columnCount({}); ++column)
    cells.append(toQt(
        asPlainCell(headerData(column, Qt::Horizontal, Qt::DisplayRole).toString().toStdString())));
  QString text = cells.join('\t') + '\n';
  for (const int row : rows) {
    cells.clear();
    for (int column = 0; column < kFirstScale; ++column)
      cells.append(toQt(asPlainCell(textOf(rows_[row], column))));
    for (const Colouring& scale : scales_) {
      const double value = scale.valueOf(rows_[row]);
      cells.append(std::isnan(value) ? "" : QString::number(value, 'g', 15));
    }
    text += cells.join('\t') + '\n';
  }
  return text;
}

int OperatorTableModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int OperatorTableModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : kFirstScale + static_cast<int>(scales_.size());
}

QVariant OperatorTableModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const NodeRef node = rows_[index.row()];
  const bool isScale = index.column() >= kFirstScale;
  if (role == Qt::DisplayRole) return toQt(textOf(node, index.column()));
  if (role == Qt::ToolTipRole && index.column() == kName)
    return "<p>" + toHtml(textOf(node, kName)) + "</p>";
  if (role == Qt::TextAlignmentRole && (isScale || index.column() == kIndex))
    return (Qt::AlignRight | Qt::AlignVCenter).toInt();
  if (role == kShareRole && isScale) {
    const Colouring& scale = scales_[index.column() - kFirstScale];
    return std::isnan(scale.valueOf(node)) ? 0 : scale.shareOf(scale.valueOf(node));
  }
  return {};
}

QVariant OperatorTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || role != Qt::DisplayRole || section >= columnCount({}))
    return {};
  return section < kFirstScale ? QStringList{"#", "Operator", "Name", "Output"}.value(section)
                               : toQt(printable(scales_[section - kFirstScale].name));
}

void OperatorTableModel::sort(int column, Qt::SortOrder order) {
  beginResetModel();
  sortColumn_ = std::max(column, 0);
  sortOrder_ = order;
  sortRows();
  endResetModel();
}

void OperatorTableModel::sortRows() {
  if (sortColumn_ >= columnCount({})) return;
  struct Key {
    double number;
    std::string text;
    NodeRef node;
  };
  const bool isDescending = sortOrder_ == Qt::DescendingOrder;
  std::vector<Key> keys;
  for (const NodeRef node : rows_) {
    const double number =
        sortColumn_ >= kFirstScale ? scales_[sortColumn_ - kFirstScale].valueOf(node) : 0;
    const bool isText = sortColumn_ > kIndex && sortColumn_ < kFirstScale;
    keys.push_back(
        {std::isnan(number) ? -INFINITY : number, isText ? textOf(node, sortColumn_) : "", node});
  }
  std::ranges::sort(keys, [&](const Key& a, const Key& b) {
    const auto order = std::tie(a.number, a.text) <=> std::tie(b.number, b.text);
    if (order != 0) return isDescending ? order > 0 : order < 0;
    return isDescending && sortColumn_ == kIndex ? b.node < a.node : a.node < b.node;
  });
  std::ranges::transform(keys, rows_.begin(), &Key::node);
}

}  // namespace cs
