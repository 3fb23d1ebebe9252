#pragma once

#include <QLineEdit>

#include "core/analysis/search.h"
#include "widgets/latest_job.h"

class QLabel;

namespace cs {

class Document;

/// Finds as the user types: lights the matches and goes to the first. Enter goes to the next.
class FindField : public QLineEdit {
  Q_OBJECT

 public:
  explicit FindField(Document& document);

  /// 1 for the next match, -1 for the previous.
  void goOn(int step);

 Q_SIGNALS:
  /// By Escape.
  void dismissed();

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void search(bool goesToFirst);
  void showCount(const QString& text);

  Document& document_;
  QLabel* count_;
  std::vector<Found> found_;
  int64_t current_ = -1;
  LatestJob job_;
};

}  // namespace cs
