#include "widgets/results/confusion_page.h"

#include <QHeaderView>

#include "core/diagnose/report/evaluation_report.h"
#include "widgets/rich_text.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {

class ConfusionPage::Model : public QAbstractTableModel {
 public:
  explicit Model(QWidget* view) : QAbstractTableModel(view), view_(*view) {}

  void reset(EvaluationPtr evaluation) {
    beginResetModel();
    evaluation_ = std::move(evaluation);
    classes_ = evaluation_ ? classesIn(score()) : Ints();
    totals_.clear();
    for (const auto& [pair, count] : evaluation_ ? score().confusion : Score().confusion)
      totals_[pair.first] += count;
    endResetModel();
  }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(classes_.size());
  }
  int columnCount(const QModelIndex& parent) const override { return rowCount(parent); }

  QVariant headerData(int section, Qt::Orientation /*orientation*/, int role) const override {
    if (section >= std::ssize(classes_)) return {};
    if (role == Qt::ToolTipRole) return toToolTip(nameAt(section));
    return role == Qt::DisplayRole
               ? QVariant(view_.fontMetrics().elidedText(nameAt(section), Qt::ElideRight, 140))
               : QVariant();
  }

  QVariant data(const QModelIndex& index, int role) const override {
    const auto found = score().confusion.find({classes_[index.row()], classes_[index.column()]});
    if (found == score().confusion.end()) return {};
    const double share =
        static_cast<double>(found->second) / static_cast<double>(totals_.at(found->first.first));
    const Theme& theme = Theme::of(view_.palette());
    switch (role) {
      case Qt::DisplayRole: return toQt(formatCount(found->second));
      case Qt::TextAlignmentRole: return Qt::AlignCenter;
      case Qt::BackgroundRole:
        return blend(view_.palette().base().color(),
                     index.row() == index.column() ? theme.success : theme.error,
                     0.1 + 0.4 * std::sqrt(share));
      case Qt::ToolTipRole:
        return toToolTip(
            QString("%1 of %2 taken for %3")
                .arg(toQt(formatShare(share)), nameAt(index.row()), nameAt(index.column())));
      default: return {};
    }
  }

 private:
  const Score& score() const { return evaluation_->scoreByClass(); }
  QString nameAt(int section) const {
    return toQt(printable(evaluation_->meaning.nameOfClass(classes_[section])));
  }

  const QWidget& view_;
  EvaluationPtr evaluation_;
  Ints classes_;
  std::map<int64_t, int64_t> totals_;
};

ConfusionPage::ConfusionPage() : model_(new Model(this)) {
  setObjectName("confusion");
  setFrameShape(QFrame::NoFrame);
  setSelectionMode(QAbstractItemView::NoSelection);
  verticalHeader()->setMinimumSectionSize(1);
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
  horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance("000000000"));
  horizontalHeader()->setTextElideMode(Qt::ElideRight);
  setModel(model_);
}

void ConfusionPage::display(EvaluationPtr evaluation) { model_->reset(std::move(evaluation)); }

}  // namespace cs
