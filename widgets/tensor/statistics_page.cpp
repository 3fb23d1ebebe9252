#include "widgets/tensor/statistics_page.h"

#include <QHeaderView>
#include <QTableView>
#include <numeric>

#include "widgets/list_table.h"
#include "widgets/parts.h"
#include "widgets/rich_text.h"
#include "widgets/tensor/range_chart.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

double percentOf(int64_t part, const Statistics& all) {
  return 100 * static_cast<double>(part) / static_cast<double>(all.count);
}

struct Figure {
  const char* name;
  double (*of)(const Statistics&);
  const char* unit = "";

  QString text(const Statistics& statistics, int digits) const {
    const double number = of(statistics);
    if (std::isnan(number)) return "–";
    return formatNumber(number, *unit == '%' ? 3 : digits) + unit;
  }
};

constexpr Figure kFigures[] = {
    {"Min", [](const Statistics& s) { return s.min; }},
    {"Max", [](const Statistics& s) { return s.max; }},
    {"Mean", [](const Statistics& s) { return s.mean; }},
    {"Std", [](const Statistics& s) { return s.deviation; }},
    {"Zeros", [](const Statistics& s) { return percentOf(s.zeros, s); }, "%"},
    {"Clipped", [](const Statistics& s) { return percentOf(s.saturated, s); }, "%"},
    {"NaN", [](const Statistics& s) { return static_cast<double>(s.nans); }},
    {"Inf", [](const Statistics& s) { return static_cast<double>(s.infinities); }}};
constexpr int kFigureCount = std::size(kFigures);

/// Two figures to a line. Those of one element link to its position.
QString wholeAsHtml(const TensorStatistics& statistics, const Theme& theme) {
  const auto firstOf = [](const Ints& positions) { return positions.empty() ? -1 : positions[0]; };
  const int64_t positions[kFigureCount] = {statistics.whole.minAt,
                                           statistics.whole.maxAt,
                                           -1,
                                           -1,
                                           -1,
                                           -1,
                                           firstOf(statistics.nanPositions),
                                           firstOf(statistics.infinityPositions)};
  QString html = "<table width='100%' cellspacing='0' cellpadding='1'>";
  for (int i = 0; i < kFigureCount; ++i) {
    QString text = kFigures[i].text(statistics.whole, 6);
    if (positions[i] >= 0) text = linkTo(QString::number(positions[i]), text);
    html += i % 2 == 0 ? "<tr>" : "";
    html += QString("<td width='17%' style='color:%1'>%2</td><td width='33%'>%3</td>")
                .arg(theme.faintText.name(), kFigures[i].name, text);
  }
  return html + "</table>";
}

}  // namespace

/// Column 0 is the channel, and the others are the figures.
class ChannelFigures : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void reset(std::shared_ptr<const TensorStatistics> statistics, QString axis) {
    beginResetModel();
    statistics_ = std::move(statistics);
    axis_ = std::move(axis);
    order_.resize(statistics_ ? statistics_->channels.size() : 0);
    std::iota(order_.begin(), order_.end(), 0);
    const auto keyOf = [this](int channel) {
      const double key = kFigures[sortColumn_ - 1].of(statistics_->channels[channel]);
      return std::pair(std::isnan(key) ? -INFINITY : key, channel);
    };
    if (sortColumn_ > 0) std::ranges::sort(order_, {}, keyOf);
    if (sortOrder_ == Qt::DescendingOrder) std::ranges::reverse(order_);
    endResetModel();
  }
  int channelAt(int row) const { return order_[row]; }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(order_.size());
  }
  int columnCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : 1 + kFigureCount;
  }

  QVariant data(const QModelIndex& index, int role) const override {
    if (role == Qt::TextAlignmentRole)
      return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    if (role != Qt::DisplayRole || !index.isValid()) return {};
    const int channel = order_[index.row()];
    if (index.column() == 0) return QString::number(channel);
    return kFigures[index.column() - 1].text(statistics_->channels[channel], 3);
  }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (role != Qt::DisplayRole || orientation != Qt::Horizontal) return {};
    return section == 0 ? axis_ : kFigures[section - 1].name;
  }

  void sort(int column, Qt::SortOrder order) override {
    sortColumn_ = std::max(column, 0);
    sortOrder_ = column < 0 ? Qt::AscendingOrder : order;
    reset(statistics_, axis_);
  }

 private:
  std::shared_ptr<const TensorStatistics> statistics_;
  QString axis_;
  std::vector<int> order_;
  int sortColumn_ = 0;
  Qt::SortOrder sortOrder_ = Qt::AscendingOrder;
};

StatisticsPage::StatisticsPage(ShownTensor& shown)
    : shown_(shown),
      whole_(new QLabel),
      ranges_(new RangeChart),
      table_(new QTableView),
      channels_(new ChannelFigures(this)) {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  whole_->setObjectName("whole");
  whole_->setTextFormat(Qt::RichText);
  whole_->setTextInteractionFlags(Qt::TextBrowserInteraction);
  whole_->setAlignment(Qt::AlignTop);
  whole_->setMargin(5);
  whole_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  whole_->setMaximumWidth(440);
  table_->setObjectName("channels");
  table_->setModel(channels_);
  styleAsList(*table_);
  table_->setSelectionMode(QAbstractItemView::SingleSelection);
  table_->horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
  table_->horizontalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
  table_->horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance("-0.000000") +
                                                    8);
  table_->setColumnWidth(0, fontMetrics().horizontalAdvance("000000"));
  QVBoxLayout* column = columnIn(this);
  column->addWidget(whole_);
  column->addWidget(ranges_);
  column->addWidget(table_, 1);

  connect(whole_, &QLabel::linkActivated, this, [this](const QString& position) {
    shown_.select(position.toLongLong());
    Q_EMIT picked();
  });
  connect(table_, &QTableView::activated, this,
          [this](const QModelIndex& index) { pickChannel(channels_->channelAt(index.row())); });
  connect(&shown, &ShownTensor::viewChanged, this, &StatisticsPage::refresh);
  connect(&shown, &ShownTensor::statisticsChanged, this, &StatisticsPage::refresh);
}

void StatisticsPage::showEvent(QShowEvent* /*event*/) { refresh(); }

void StatisticsPage::refresh() {
  if (!isVisible()) return;
  const std::shared_ptr<const TensorStatistics>& statistics = shown_.statistics();
  whole_->setText(statistics ? wholeAsHtml(*statistics, Theme::of(palette())) : "Counting…");
  // Channels of one element each would only repeat the values.
  const bool hasChannels =
      statistics && !statistics->channels.empty() && statistics->channels[0].count > 1;
  const TensorView& view = shown_.view();
  channels_->reset(hasChannels ? statistics : nullptr,
                   hasChannels && view.layout() ? toQt(view.axisName(view.channelAxis())) : "#");
  ranges_->display(hasChannels ? statistics : nullptr,
                   hasChannels ? view.value().type() : TensorType());
  table_->horizontalHeader()->setVisible(hasChannels);
  table_->setHorizontalScrollBarPolicy(hasChannels ? Qt::ScrollBarAsNeeded
                                                   : Qt::ScrollBarAlwaysOff);
}

void StatisticsPage::pickChannel(int64_t channel) {
  Arrangement arrangement = shown_.arrangement().in(PictureMode::Mosaic, shown_.view());
  arrangement.slice[shown_.view().channelAxis()] = channel;
  shown_.arrange(arrangement);
  Q_EMIT picked();
}

}  // namespace cs
