#pragma once

#include <QImage>
#include <QWidget>

#include "core/run/generation/attention_maps.h"
#include "core/run/generation/generation.h"

// The pictures of the Generate panel.

namespace cs {

/// The likeliest tokens after one turn, as bars.
class CandidateBars : public QWidget {
  Q_OBJECT

 public:
  struct Bar {
    QString piece;
    double probability;
  };

  CandidateBars();
  void setBars(std::vector<Bar> bars);
  const std::vector<Bar>& bars() const { return bars_; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  std::vector<Bar> bars_;
};

/// A square for each head, with a row for each token and a column for each that it looks at.
class AttentionPictures : public QWidget {
  Q_OBJECT

 public:
  AttentionPictures();
  /// `map` may be empty, and then `lack` says why.
  void setMap(Value map, QStringList pieces, QString lack);
  const Value& map() const { return map_; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  bool event(QEvent* event) override;

 private:
  QRect squareOf(int64_t head) const;

  Value map_;
  QStringList pieces_;
  QString lack_;
};

/// A row for each cache, darker where a place holds larger numbers.
class CachePicture : public QWidget {
  Q_OBJECT

 public:
  CachePicture();
  void setMap(CacheMap map);
  const CacheMap& map() const { return map_; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  bool event(QEvent* event) override;

 private:
  QRect plot() const;

  CacheMap map_;
};

}  // namespace cs
