#include "widgets/compare/comparison_model.h"

#include <QGuiApplication>
#include <QPalette>

#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {

void ComparisonModel::setComparison(ModelPtr model, ComparisonPtr comparison) {
  beginResetModel();
  model_ = std::move(model);
  comparison_ = std::move(comparison);
  endResetModel();
}

int ComparisonModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() || !comparison_ ? 0 : static_cast<int>(comparison_->tensors.size());
}

QVariant ComparisonModel::valueOf(const ComparedTensor& tensor, Column column) const {
  const TensorError& local = tensor.local;
  const auto measured = [&](double number) {
    return tensor.misfit.empty() ? QVariant(number) : QVariant();
  };
  switch (column) {
    case kIndex: return tensor.node;
    case kOperator: return toQt(printable(operatorName(model_->graphs[0].nodes[tensor.node])));
    case kLocal: return measured(local.whole().sqnr());
    case kAccumulated: return measured(tensor.accumulated.whole().sqnr());
    case kChannel:
      return local.worstChannel() < 0 ? QVariant()
                                      : measured(local.channels()[local.worstChannel()].sqnr());
    case kCosine: return measured(local.whole().cosine());
    case kLargest: return measured(local.whole().largest);
    case kClipped: return local.step() > 0 ? measured(100 * local.clippedShare()) : QVariant();
    case kMatch: return toQt(nameOf(tensor.match.how));
    default: return toQt(printable(tensor.referenceName));
  }
}

QVariant ComparisonModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const ComparedTensor& tensor = comparison_->tensors[index.row()];
  const auto column = static_cast<Column>(index.column());
  const bool isMeasure = column >= kLocal && column <= kClipped;
  switch (role) {
    case kSortRole: return valueOf(tensor, column);
    case Qt::DisplayRole: {
      QVariant value = valueOf(tensor, column);
      if (!isMeasure || !value.isValid()) return value;
      return QString::number(value.toDouble(), column == kLargest ? 'g' : 'f',
                             column == kCosine || column == kLargest ? 4 : 1);
    }
    case Qt::TextAlignmentRole:
      return (Qt::AlignVCenter | (isMeasure || column == kIndex ? Qt::AlignRight : Qt::AlignLeft))
          .toInt();
    case Qt::ForegroundRole:
      return tensor.fault.empty() ? QVariant() : Theme::of(QGuiApplication::palette()).error;
    case Qt::ToolTipRole:
      return "<p>" + toHtml(tensor.fault.empty() ? printable(tensor.referenceName) : tensor.fault) +
             "</p>";
    default: return {};
  }
}

QVariant ComparisonModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || role != Qt::DisplayRole) return {};
  return QStringList{"#",      "Operator",  "Local dB",  "Total dB", "Channel dB",
                     "Cosine", "Max error", "Clipped %", "Match",    "Reference"}
      .value(section);
}

}  // namespace cs
