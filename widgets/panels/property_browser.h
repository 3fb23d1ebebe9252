#pragma once

#include <QTextBrowser>

namespace cs {

class Document;

/// Shows a PropertyPage, and follows its links by selecting.
class PropertyBrowser : public QTextBrowser {
 public:
  explicit PropertyBrowser(Document& document);

  /// The page must be about the document's model as it is now.
  void showPage(const QString& html);

 private:
  void follow(const QString& link);

  Document& document_;
  QString html_;
};

}  // namespace cs
