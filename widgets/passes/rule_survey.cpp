#include "widgets/passes/rule_survey.h"

#include <QPointer>

#include "widgets/document.h"
#include "widgets/text.h"

namespace cs {

void RuleSurvey::start(RulesPtr rules, PassSettings settings) {
  rules_ = std::move(rules);
  settings_ = std::move(settings);
  found_ = {};
  isAtWork_ = rules_ != nullptr;
  const int64_t serial = ++serial_;
  if (!rules_) return;
  const auto found = std::make_shared<Found>();
  const auto survey = [found, rules = rules_, settings = settings_,
                       facts = document_.facts()](Session& session) {
    if (session.state().rules != rules || session.state().facts() != facts) return;
    for (const PassDef* rule : rules->passes()) {
      try {
        found->matches[rule] =
            findMatches(facts->model(), Passes{rule}, settings, session.stopToken())[0];
      } catch (const Error& error) {
        found->failures[rule] = toQt(error.what());
      }
    }
  };
  document_.post(survey, "Matching your rules", [self = QPointer(this), found, serial] {
    if (!self || self->serial_ != serial) return;
    self->found_ = std::move(*found);
    self->isAtWork_ = false;
    Q_EMIT self->finished();
  });
}

QString RuleSurvey::failureOf(const PassDef* pass) const {
  const auto failure = found_.failures.find(pass);
  return failure == found_.failures.end() ? toQt(document_.state().rulesProblem) : failure->second;
}

void RuleSurvey::explain(const PassDef& rule, NodeRef node,
                         std::function<void(const std::string&)> done) {
  if (isAtWork_) return;
  const auto ask = [&rule, node, rules = rules_, settings = settings_,
                    done = std::move(done)](Session& session) -> std::function<void()> {
    if (session.state().rules != rules) return {};
    return [done, why = whyDeclined(session.facts().model(), rule, node, settings,
                                    session.stopToken())] { done(why); };
  };
  document_.query(this, ask, this);
}

}  // namespace cs
