#pragma once

#include <QObject>

#include "widgets/passes/pass_list.h"

namespace cs {

class Document;

/// Finds the matches of the user's rules on the session's thread, where Python runs.
class RuleSurvey : public QObject {
  Q_OBJECT

 public:
  RuleSurvey(Document& document, QObject* parent) : QObject(parent), document_(document) {}

  /// On the current model. What was found before is dropped.
  void start(RulesPtr rules, PassSettings settings);
  bool isAtWork() const { return isAtWork_; }
  const MatchesByPass& matches() const { return found_.matches; }
  /// Why the file does not load, or else how this rule failed; may be empty.
  QString failureOf(const PassDef* pass) const;
  /// Gives `done` what `whyDeclined` does.
  void explain(const PassDef& rule, NodeRef node, std::function<void(const std::string&)> done);

 Q_SIGNALS:
  void finished();

 private:
  struct Found {
    MatchesByPass matches;
    std::map<const PassDef*, QString> failures;
  };

  Document& document_;
  RulesPtr rules_;
  PassSettings settings_;
  Found found_;
  int64_t serial_ = 0;
  bool isAtWork_ = false;
};

}  // namespace cs
