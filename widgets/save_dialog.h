#pragma once

#include <QStringList>

class QWidget;

namespace cs {

/// Empty if the user cancels. The suffix of the chosen filter is added to a name without one.
QString askWhereToSave(QWidget& parent, const QString& title, const QString& suggestion,
                       const QStringList& filters);

}  // namespace cs
