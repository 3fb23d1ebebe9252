#pragma once

#include <QLabel>
#include <QRegularExpression>

namespace cs {

/// Plain text that wraps, also inside long names, and takes no room while it is empty.
class Paragraph : public QLabel {
 public:
  explicit Paragraph(const char* name, bool isBold = false) {
    QFont weight;
    weight.setBold(isBold);
    setFont(weight);
    setObjectName(name);
    setTextFormat(Qt::PlainText);
    setWordWrap(true);
    setMinimumWidth(1);
    setTextInteractionFlags(Qt::TextSelectableByMouse);
    hide();
  }

  /// Without a colour, in that of ordinary text.
  void say(QString text, const QColor& colour = {}) {
    QPalette colours;
    if (colour.isValid()) colours.setColor(QPalette::WindowText, colour);
    setPalette(colours);
    setVisible(!text.isEmpty());
    static const QRegularExpression joints("(?<=/)|(?<=_)(?=[a-z])");
    setText(text.replace(joints, "\u200B"));
  }
};

}  // namespace cs
