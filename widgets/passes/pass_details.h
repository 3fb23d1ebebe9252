#pragma once

#include <QScrollArea>

#include "core/passes/pass.h"

class QVBoxLayout;

namespace cs {

class Paragraph;
class SketchView;

/// What a pass does, with its sketch and a field for each parameter.
class PassDetails : public QScrollArea {
  Q_OBJECT

 public:
  PassDetails();

  /// Null for none.
  void setPass(const PassDef* pass);
  /// What a rule would make of the current match; empty if there is none.
  void showDraft(std::string_view sketch);
  /// What has been entered for that pass.
  PassSettings settings() const;

 Q_SIGNALS:
  void settingsChanged();

 private:
  void addField(const PassParameter& parameter, QVBoxLayout& column);

  const PassDef* pass_ = nullptr;
  Paragraph* name_;
  Paragraph* summary_;
  Paragraph* values_;
  Paragraph* limits_;
  SketchView* sketch_;
  QVBoxLayout* column_;
  QWidget* fields_ = nullptr;
  /// Of every pass, so that they are still there when it is chosen again.
  PassSettings entered_;
};

}  // namespace cs
