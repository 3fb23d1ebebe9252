#include "widgets/results/gallery.h"

#include <QPainter>
#include <QStyledItemDelegate>

#include "core/base/error.h"
#include "core/diagnose/evaluate/evaluation.h"
#include "widgets/latest_job.h"
#include "widgets/results/answer_view.h"
#include "widgets/rich_text.h"
#include "widgets/tensor/glance.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr int kThumbnail = 64;
constexpr int kIsWrongRole = Qt::UserRole;

/// Null if the record can no longer be read.
QImage thumbnailOf(const SessionState& state, int64_t index, const std::stop_token& stop) try {
  const InputRecord record = trialSetupOf(state).records->read(index);
  const size_t input = state.evaluation.result->meaning.picture.value_or(0);
  if (input >= record.values.size()) return {};
  const QImage picture =
      imageOf(record.values[input], state.inputs.request.image.channels == ChannelOrder::Bgr);
  if (picture.isNull())
    return glanceAt(record.values[input], *state.facts(),
                    {state.entry.graph, state.entry.inputs[input].tensor}, 2 * kThumbnail, false,
                    stop)
        .thumbnail;
  return picture.scaled(
      2 * kThumbnail, 2 * kThumbnail, Qt::KeepAspectRatio,
      picture.width() < kThumbnail ? Qt::FastTransformation : Qt::SmoothTransformation);
} catch (const Error&) {
  return {};
}

/// The first line of the text names the record, and the others are "Model: cat" and the like.
class TileDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
    return {kThumbnail + 22 * option.fontMetrics.averageCharWidth(),
            std::max(kThumbnail, 4 * option.fontMetrics.height()) + 8};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    const Theme& theme = Theme::of(option.palette);
    const bool isSelected = option.state.testFlag(QStyle::State_Selected);
    painter->save();
    painter->setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    painter->setPen(QPen(isSelected ? theme.accent : theme.border, isSelected ? 2 : 1));
    painter->setBrush(isSelected ? blend(theme.card, theme.accent, 0.1) : theme.card);
    painter->drawRoundedRect(QRectF(option.rect).adjusted(1, 1, -1, -1), 4, 4);
    const auto image = index.data(Qt::DecorationRole).value<QImage>();
    QRect frame({}, image.size().scaled(kThumbnail, kThumbnail, Qt::KeepAspectRatio));
    frame.moveCenter({option.rect.left() + 4 + kThumbnail / 2, option.rect.center().y()});
    painter->drawImage(frame, image);

    QRect line = option.rect.adjusted(kThumbnail + 11, 4, -5, 0);
    line.setHeight(option.fontMetrics.height());
    for (int row = 0; const QString& text : index.data().toString().split('\n')) {
      painter->setPen(row == 0                                        ? theme.faintText
                      : row == 1 && index.data(kIsWrongRole).toBool() ? theme.error
                                                                      : theme.text);
      painter->drawText(line, option.fontMetrics.elidedText(
                                  text, row++ == 0 ? Qt::ElideLeft : Qt::ElideRight, line.width()));
      line.translate(0, line.height());
    }
    painter->restore();
  }
};

}  // namespace

/// Thumbnails are made as the view asks for them, a few at a time.
class Gallery::Model : public QAbstractListModel {
 public:
  using QAbstractListModel::QAbstractListModel;

  void reset(const SessionState& state) {
    beginResetModel();
    job_.cancel();
    state_ = state.evaluation.result ? std::make_shared<const SessionState>(state) : nullptr;
    thumbnails_.clear();
    wanted_.clear();
    isLoading_ = false;
    endResetModel();
  }

  const NotedRecord& noteAt(int row) const { return state_->evaluation.result->noted[row]; }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() || !state_ ? 0
                                       : static_cast<int>(state_->evaluation.result->noted.size());
  }

  QVariant data(const QModelIndex& index, int role) const override {
    const NotedRecord& note = noteAt(index.row());
    if (role == kIsWrongRole) return note.isWrong;
    if (role == Qt::DecorationRole) return const_cast<Model*>(this)->thumbnailAt(index.row());
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole) return {};
    QStringList lines{toSentence(printable(note.name.empty() ? "the input" : note.name))};
    if (note.name.find_first_of("./") != std::string::npos) lines[0] = toQt(printable(note.name));
    for (const auto& [who, answer] :
         {std::pair("Model", &note.answer), std::pair("Reference", &note.referenceAnswer),
          std::pair("Label", &note.truth)}) {
      if (!answer->empty()) lines << QString("%1: %2").arg(who, toQt(printable(*answer)));
    }
    if (note.error > 0 && lines.size() < 4)
      lines << QString("Distance: %1").arg(std::sqrt(note.error), 0, 'g', 3);
    return role == Qt::ToolTipRole ? toToolTip(lines.join('\n')) : lines.join('\n');
  }

 private:
  QImage thumbnailAt(int row) {
    const auto [found, isNew] = thumbnails_.try_emplace(row);
    if (isNew) wanted_.push_back(row);
    if (isNew && !std::exchange(isLoading_, true)) load();
    return found->second;
  }

  /// The latest wishes first, since the view may have scrolled on.
  void load() {
    constexpr int64_t kBatch = 8;
    const std::vector<int> rows(wanted_.end() - std::min(kBatch, std::ssize(wanted_)),
                                wanted_.end());
    wanted_.resize(wanted_.size() - rows.size());
    job_.start(
        [state = state_, rows](const std::stop_token& stop) {
          std::vector<QImage> images;
          for (const int row : rows)
            images.push_back(thumbnailOf(*state, state->evaluation.result->noted[row].index, stop));
          return images;
        },
        [this, rows](const std::vector<QImage>& images) {
          for (size_t i = 0; i < rows.size(); ++i) {
            thumbnails_[rows[i]] = images[i];
            Q_EMIT dataChanged(index(rows[i]), index(rows[i]), {Qt::DecorationRole});
          }
          isLoading_ = !wanted_.empty();
          if (isLoading_) load();
        });
  }

  std::shared_ptr<const SessionState> state_;
  std::map<int, QImage> thumbnails_;
  std::vector<int> wanted_;
  bool isLoading_ = false;
  LatestJob job_;
};

Gallery::Gallery() : model_(new Model(this)) {
  setObjectName("gallery");
  setFrameShape(QFrame::NoFrame);
  setFlow(QListView::LeftToRight);
  setWrapping(true);
  setResizeMode(QListView::Adjust);
  setUniformItemSizes(true);
  setSpacing(2);
  setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  setItemDelegate(new TileDelegate(this));
  setModel(model_);
  connect(this, &QListView::clicked, this,
          [this](const QModelIndex& index) { Q_EMIT picked(model_->noteAt(index.row()).index); });
  connect(this, &QListView::activated, this,
          [this](const QModelIndex& index) { Q_EMIT picked(model_->noteAt(index.row()).index); });
}

void Gallery::display(const SessionState& state) { model_->reset(state); }

}  // namespace cs
