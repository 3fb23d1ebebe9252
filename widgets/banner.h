#pragma once

#include <QFrame>
#include <functional>

class QLabel;
class QPushButton;

namespace cs {

/// A message above the graph that stays until it is closed or replaced, and blocks nothing.
class Banner : public QFrame {
  Q_OBJECT

 public:
  enum class Tone : uint8_t { Notice, Error };

  /// `name` is that of its label.
  explicit Banner(const char* name = "banner");

  /// Of a long message it shows the start and the end, and the whole as a tooltip.
  void tell(Tone tone, const QString& message, const QString& button = {},
            std::function<void()> action = {});
  /// A second button, for the message that is showing.
  void addAlternative(const QString& button, std::function<void()> action);
  /// For when the user has gone on, and an error would outlast its cause. A notice stays.
  void dismissError() {
    if (tone_ == Tone::Error) hide();
  }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QLabel* message_;
  QPushButton* button_;
  QPushButton* alternative_;
  std::function<void()> action_;
  std::function<void()> alternativeAction_;
  Tone tone_ = Tone::Notice;
};

}  // namespace cs
