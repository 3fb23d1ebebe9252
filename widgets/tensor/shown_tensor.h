#pragma once

#include <QObject>
#include <map>

#include "core/analysis/labels.h"
#include "core/compute/tensor_picture.h"
#include "widgets/latest_job.h"

namespace cs {

/// The value in the tensor panel, and all that its pages share: the layout, the slice, the range,
/// the statistics and the selected element.
class ShownTensor : public QObject {
  Q_OBJECT

 public:
  struct Subject {
    QString name{};
    /// kNoTensor for a value from a script.
    TensorRef tensor{};
    /// Empty if the tensor has none.
    Value value{};
    StoredLayout layout{};
    Labels labels{};
  };

  /// Another value of the same tensor and shape keeps the slice, the zoom and the selection.
  void show(Subject subject);

  const Subject& subject() const { return subject_; }
  /// Whether there is a view, which has at least one element.
  bool hasElements() const { return static_cast<bool>(view_.value()); }
  bool hasNumbers() const;
  /// Of the real numbers, or of the stored ones if those are shown.
  const TensorView& view() const { return view_; }

  /// It holds for every tensor of the layout's domain.
  void viewIn(AxisLayout layout);
  /// Overrides what was inferred.
  void setStoredLayout(std::optional<AxisLayout> layout);
  bool showsStored() const { return showsStored_; }
  void setShowsStored(bool showsStored);

  const Arrangement& arrangement() const { return arrangement_; }
  void arrange(const Arrangement& arrangement);

  /// Until a range is set, it is that of the tensor, or of the one channel in the slice.
  const Shading& shading() const { return shading_; }
  void setRange(double low, double high);
  void resetRange();
  void setGrey(bool isGrey);
  void setMarksClipped(bool marksClipped);

  /// Null while they are being computed.
  const std::shared_ptr<const TensorStatistics>& statistics() const { return statistics_; }
  const Histogram& histogram() const { return histogram_; }

  /// Positions, or -1. The slice follows the selection.
  int64_t selected() const { return selected_; }
  void select(int64_t position);
  int64_t hovered() const { return hovered_; }
  void hover(int64_t position);

  /// The number that is shown, with at most that many digits if it is not whole.
  QString numberAt(int64_t position, int digits) const;
  /// "[0,3,4,2]".
  QString indexAt(int64_t position) const;
  /// The index, the stored value, the real one and the label.
  QString describe(int64_t position) const;

 Q_SIGNALS:
  /// `isFresh` unless only the elements differ.
  void viewChanged(bool isFresh);
  void arrangementChanged();
  /// The range, the colours or the histogram.
  void shadingChanged();
  void statisticsChanged();
  void selectionChanged();
  void hoverChanged();
  /// Pages emit it for the selected element, with what has been typed so far.
  void editRequested(const QString& typed);

 private:
  void rebuild(bool isFresh);
  int64_t soleChannel() const;
  void followChannel();
  void fitRange(const Statistics& statistics);

  Subject subject_;
  std::map<LayoutDomain, AxisLayout> preferredLayouts_;
  bool showsStored_ = false;
  TensorView view_;
  Arrangement arrangement_;
  Shading shading_;
  bool hasOwnRange_ = false;
  std::shared_ptr<const TensorStatistics> statistics_;
  Histogram histogram_;
  int64_t selected_ = -1;
  int64_t hovered_ = -1;
  LatestJob statisticsJob_;
  LatestJob histogramJob_;
};

/// As short as the digits allow: "0.431", "1.2e-07", "NaN".
QString formatNumber(double number, int digits);

}  // namespace cs
