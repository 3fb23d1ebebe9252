#pragma once

#include <QListWidget>

namespace cs {

class Document;

/// The model's versions. Choosing one goes to it.
class HistoryList : public QListWidget {
 public:
  explicit HistoryList(Document& document);
  void refresh();

 private:
  Document& document_;
};

}  // namespace cs
