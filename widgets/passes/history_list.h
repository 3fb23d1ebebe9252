#pragma once

#include <QListWidget>

namespace cs {

class Document;
class EditChecks;

/// The model's versions. Choosing one goes to it.
class HistoryList : public QListWidget {
 public:
  HistoryList(Document& document, const EditChecks& checks);
  void refresh();

 private:
  Document& document_;
  const EditChecks& checks_;
};

}  // namespace cs
