#pragma once

#include <QListWidget>

namespace cs {

class Document;
class EditChecks;
struct SessionState;

/// The model's versions. Choosing one goes to it.
class HistoryList : public QListWidget {
 public:
  HistoryList(Document& document, const EditChecks& checks);
  void refresh();

 private:
  Document& document_;
  const EditChecks& checks_;
};

/// The shell commands that lead from the opened file to the current version, with a comment for
/// each edit that no command can make.
std::string commandsFor(const SessionState& state);

}  // namespace cs
