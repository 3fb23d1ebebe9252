#pragma once

#include <QWidget>

#include "core/diagnose/evaluate/record_results.h"

namespace cs {

struct Theme;

/// Null unless the tensor holds a picture. It belongs on a worker.
QImage imageOf(const Value& tensor, bool isBgr = false);

/// One record's input with its answer, and the reference's beside it.
class AnswerView : public QWidget {
 public:
  /// All that it paints, which is made on a worker.
  struct Content {
    Content(RecordResults answers, bool isBgr);

    RecordResults results;
    QImage input;
    /// A mask to lay over the input, or a picture that stands for itself.
    QImage own;
    QImage reference;
    /// The input as real numbers, if it is a sound.
    Value waveform;
  };

  AnswerView();

  /// May be null.
  void display(std::shared_ptr<const Content> content);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  /// Returns the room that is left.
  QRectF paintInput(QPainter& painter, QRectF room) const;
  void paintBars(QPainter& painter, QRectF room) const;
  void paintValues(QPainter& painter, QRectF room) const;
  void paintPictures(QPainter& painter, const QRectF& room) const;
  void paintOver(QPainter& painter, const QRectF& frame, const Prediction& prediction) const;
  QRectF paintLegend(QPainter& painter, QRectF room, bool hasTruth) const;
  const Theme& theme() const;

  std::shared_ptr<const Content> content_;
};

}  // namespace cs
