#pragma once

#include <QTextBrowser>

namespace cs {

/// The pages of the manual, in a window of their own.
class ManualWindow : public QTextBrowser {
 public:
  ManualWindow(QString folder, QWidget& owner);

  /// "debugger.md#breakpoints".
  void open(const QString& page);
  /// The page of the panel that holds the widget, which may be null; else the task guides.
  static QString pageFor(const QWidget* widget);

 protected:
  void doSetSource(const QUrl& url, QTextDocument::ResourceType type) override;

 private:
  void restyle();
  void scrollToHeading(const QString& anchor);

  QString folder_;
};

}  // namespace cs
