#pragma once

#include <QWidget>

#include "core/workspace/inquiry.h"

class QProgressBar;
class QTimer;

namespace cs {

/// The progress of an inquiry, and a button that cancels it. It is hidden while there is none.
class InquiryBar : public QWidget {
 public:
  enum class Entrance : uint8_t { AtOnce, Late };

  /// `name` is the progress bar's.
  explicit InquiryBar(const QString& name);

  /// Null for none.
  void watch(ProgressPtr progress, Entrance entrance);

 private:
  void showProgress();

  ProgressPtr progress_;
  QProgressBar* bar_;
  QTimer* ticker_;
};

}  // namespace cs
