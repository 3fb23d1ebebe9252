#pragma once

#include <QObject>

#include "core/analysis/model_facts.h"
#include "core/diagnose/compare/verification.h"
#include "widgets/latest_job.h"

namespace cs {

class Document;

/// After each edit, runs the model as it was and as it is on the current inputs, in the background.
class EditChecks : public QObject {
  Q_OBJECT

 public:
  explicit EditChecks(Document& document);

  /// Of the edit that led to this version. Null until it has been checked.
  const Verdict* verdictOf(const FactsPtr& version) const;

 Q_SIGNALS:
  void changed();

 private:
  void check();

  Document& document_;
  std::map<std::weak_ptr<const ModelFacts>, Verdict, std::owner_less<>> verdicts_;
  LatestJob job_;
};

}  // namespace cs
