#include "widgets/passes/edit_checks.h"

#include "widgets/document.h"
#include "widgets/text.h"

namespace cs {

EditChecks::EditChecks(Document& document) : document_(document) {
  connect(&document, &Document::modelChanged, this, &EditChecks::check);
  connect(&document, &Document::inputsChanged, this, &EditChecks::check);
}

const Verdict* EditChecks::verdictOf(const FactsPtr& version) const {
  const auto found = verdicts_.find(version);
  return found == verdicts_.end() ? nullptr : &found->second;
}

void EditChecks::check() {
  job_.cancel();
  std::erase_if(verdicts_, [](const auto& entry) { return entry.first.expired(); });
  const SessionState& state = document_.state();
  if (state.version == 0) return;
  const Version& version = state.versions[state.version];
  const TrialSetup setup{.records = singleRecord(state.inputs.values),
                         .signature = state.signature,
                         .options = state.options};
  const auto record = [this, facts = std::weak_ptr(version.facts),
                       title = toQt(version.title)](const Verdict& verdict) {
    if (verdicts_.insert_or_assign(facts, verdict).second)
      Q_EMIT document_.remarked(title + ": " + toQt(printable(verdict.text())));
    Q_EMIT changed();
  };
  job_.start(
      [before = state.versions[state.version - 1].facts, version,
       setup](const std::stop_token& stop) {
        TrialSetup stoppable = setup;
        stoppable.stop = stop;
        return verify(before->sharedModel(), version.facts->sharedModel(), *version.logs, stoppable,
                      FittedTo::After);
      },
      record,
      [record](const QString& problem) {
        record({.kind = Verdict::Kind::Unknown, .reason = problem.toStdString()});
      });
}

}  // namespace cs
