#pragma once

#include "widgets/panel.h"

class QLabel;

namespace cs {

class Document;
class OperatorTable;

/// The time that each operator took in this run and on a device, slowest first.
class ProfilePanel : public Panel {
  Q_OBJECT

 public:
  explicit ProfilePanel(Document& document);

  /// Both read what a device's profiler has printed.
  void askForDeviceProfile();
  void pasteDeviceProfile();

 private:
  void refresh() override;
  /// From the file, or else from the text.
  void readDeviceProfile(const QString& path, const QString& text);

  Document& document_;
  OperatorTable* table_;
  QLabel* hint_;
  QLabel* source_;
  /// The metric that the table was last sorted by of itself.
  std::string leading_;
};

}  // namespace cs
