#include "widgets/passes/catalogue_page.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLineEdit>
#include <QPointer>
#include <QSplitter>
#include <QToolButton>

#include "widgets/document.h"
#include "widgets/paragraph.h"
#include "widgets/parts.h"
#include "widgets/passes/pass_details.h"
#include "widgets/passes/post_edit.h"
#include "widgets/passes/rule_survey.h"
#include "widgets/python/traceback_label.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {

CataloguePage::CataloguePage(Document& document, QAction* simplify, QAction* resizable,
                             QAction* fit)
    : document_(document),
      search_(new QLineEdit),
      resizable_(new QCheckBox("Keep inputs resizable")),
      list_(new PassList),
      details_(new PassDetails),
      reason_(new Paragraph("reason")),
      failure_(new TracebackLabel("ruleFailure")),
      rules_(new RuleSurvey(document, this)),
      position_(new QLabel) {
  search_->setObjectName("search");
  search_->setPlaceholderText("Search passes");
  search_->setClearButtonEnabled(true);
  auto* top = new QHBoxLayout;
  top->addWidget(search_);
  top->addWidget(buttonFor(simplify, "simplify"));

  resizable_->setObjectName("resizable");
  resizable_->setToolTip(resizable->toolTip());
  resizable_->setChecked(resizable->isChecked());
  connect(resizable, &QAction::toggled, resizable_, &QCheckBox::setChecked);
  connect(resizable_, &QCheckBox::toggled, resizable, &QAction::setChecked);
  connect(resizable_, &QCheckBox::toggled, this, &CataloguePage::count);

  auto* second = new QHBoxLayout;
  second->addWidget(resizable_, 1);
  second->addWidget(buttonFor(fit, "fit"), 0, Qt::AlignRight);

  auto* splitter = new QSplitter(Qt::Vertical);
  splitter->addWidget(list_);
  splitter->addWidget(details_);
  splitter->setChildrenCollapsible(false);
  splitter->setStretchFactor(0, 1);
  splitter->setStretchFactor(1, 1);
  splitter->setSizes({500, 500});

  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(6, 6, 6, 6);
  column->addLayout(top);
  column->addLayout(second);
  column->addWidget(splitter, 1);
  column->addWidget(reason_);
  column->addWidget(failure_);
  column->addLayout(makeButtons());

  connect(search_, &QLineEdit::textChanged, list_, &PassList::filter);
  connect(search_, &QLineEdit::returnPressed, this, [this] {
    list_->chooseFirst();
    list_->setFocus();
  });
  connect(list_, &QTreeWidget::currentItemChanged, this, &CataloguePage::choosePass);
  connect(list_, &QTreeWidget::itemClicked, this, &CataloguePage::lightMatches);
  connect(details_, &PassDetails::settingsChanged, this, &CataloguePage::count);
  connect(failure_, &TracebackLabel::sourceRequested, this, &CataloguePage::sourceRequested);
  connect(rules_, &RuleSurvey::finished, this, [this] { showCounts(false); });
  updateButtons();
}

QLayout* CataloguePage::makeButtons() {
  const auto button = [this](const char* name, const QString& text, const QString& tip,
                             const std::function<void()>& action) {
    auto* made = new QToolButton;
    made->setObjectName(name);
    made->setText(text);
    made->setToolTip(tip);
    connect(made, &QToolButton::clicked, this, action);
    return made;
  };
  previous_ = button("previous", {}, "Show the previous match", [this] { step(-1); });
  next_ = button("next", {}, "Show the next match", [this] { step(1); });
  previous_->setArrowType(Qt::UpArrow);
  next_->setArrowType(Qt::DownArrow);
  applyOne_ = button("applyOne", "This match", "Apply the pass to this match alone", [this] {
    if (!matches().empty()) apply(std::set{matches()[current_].root});
  });
  applySelected_ = button("applySelected", "Selection",
                          "Apply the pass to the matches that touch the selected operators",
                          [this] { apply(selectedMatches()); });
  applyAll_ =
      button("applyAll", "All", "Apply the pass until nothing matches", [this] { apply({}); });
  position_->setObjectName("position");

  auto* stepping = new QHBoxLayout;
  stepping->addWidget(position_, 1);
  auto* applying = new QHBoxLayout;
  applying->addWidget(new QLabel("Apply to"));
  for (QToolButton* each : {previous_, next_}) {
    each->setAutoRaise(true);
    stepping->addWidget(each);
  }
  for (QToolButton* each : {applyOne_, applySelected_, applyAll_}) {
    each->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    applying->addWidget(each);
  }
  auto* rows = new QVBoxLayout;
  rows->setSpacing(3);
  rows->addLayout(stepping);
  rows->addLayout(applying);
  return rows;
}

PassSettings CataloguePage::settings() const {
  PassSettings settings = details_->settings();
  settings.hasFixedShapes = !resizable_->isChecked();
  return settings;
}

void CataloguePage::refresh() {
  resizable_->setVisible(document_.facts()->model().format == Format::Tflite);
  const bool hasOtherRules = list_->rules() != document_.state().rules;
  if (hasOtherRules) list_->setRules(document_.state().rules);
  if (hasOtherRules || asked_ != document_.facts()) count();
  followSelection();
}

void CataloguePage::choose(const PassDef& pass) {
  search_->setText(toQt(pass.name));
  list_->chooseFirst();
}

void CataloguePage::count() {
  const FactsPtr facts = asked_ = document_.facts();
  if (!facts) return;
  refusal_.clear();
  rules_->start(list_->rules(), settings());
  const auto show = [this, facts](MatchesByPass found, const QString& problem) {
    if (facts != document_.facts()) return;
    const int64_t file = document_.state().revisions.file;
    counted_ = facts;
    matches_ = std::move(found);
    problem_ = problem;
    showCounts(std::exchange(countedFile_, file) != file);
  };
  countJob_.start(
      [facts, settings = settings()](const std::stop_token& stop) {
        Passes passes;
        for (const PassDef& pass : allPasses()) passes.push_back(&pass);
        MatchesByPass found;
        for (size_t i = 0; auto& matches : findMatches(facts->model(), passes, settings, stop))
          found[passes[i++]] = std::move(matches);
        return found;
      },
      [show](MatchesByPass found) { show(std::move(found), {}); },
      [show](const QString& problem) { show({}, problem); });
}

void CataloguePage::showCounts(bool opensFamilies) {
  MatchesByPass all = matches_;
  all.insert(rules_->matches().begin(), rules_->matches().end());
  list_->setMatches(all, opensFamilies);
  lightMatches();
  followSelection();
}

std::span<const MatchSite> CataloguePage::matches() const {
  const PassDef* pass = list_->currentPass();
  if (!pass || !counted_ || counted_ != document_.facts()) return {};
  const MatchesByPass& found = pass->script ? rules_->matches() : matches_;
  return found.contains(pass) ? std::span(found.at(pass)) : std::span<const MatchSite>();
}

void CataloguePage::choosePass() {
  const bool hadArguments = !details_->settings().arguments.empty();
  details_->setPass(list_->currentPass());

  current_ = 0;
  refusal_.clear();
  if (hadArguments || !details_->settings().arguments.empty()) count();
  if (!list_->currentPass()) document_.setHighlight({});
  lightMatches();
  followSelection();
}

void CataloguePage::lightMatches() {
  if (!list_->currentPass()) return;
  std::vector<NodeRef> nodes;
  for (const MatchSite& match : matches()) {
    for (const NodeId node : match.nodes) nodes.push_back({match.root.graph, node});
  }
  document_.setHighlight(std::move(nodes));
}

std::set<NodeRef> CataloguePage::selectedMatches() const {
  const Selection& selection = document_.selection();
  const std::set<NodeId> selected(selection.nodes.begin(), selection.nodes.end());
  std::set<NodeRef> roots;
  for (const MatchSite& match : matches()) {
    if (match.root.graph == selection.graph &&
        std::ranges::any_of(match.nodes, [&](NodeId id) { return selected.contains(id); }))
      roots.insert(match.root);
  }
  return roots;
}

void CataloguePage::followSelection() {
  const NodeRef node = document_.selection().node();
  const std::span<const MatchSite> all = matches();
  auto holder = std::ranges::find(all, node, &MatchSite::root);
  if (holder == all.end()) {
    holder = std::ranges::find_if(all, [&](const MatchSite& match) {
      return match.root.graph == node.graph && std::ranges::binary_search(match.nodes, node.node);
    });
  }
  if (holder != all.end()) current_ = holder - all.begin();
  if (current_ >= std::ssize(all)) current_ = 0;
  updateButtons();

  reasonJob_.cancel();
  reason_->say(problem_, Theme::of(palette()).error);
  const PassDef* pass = list_->currentPass();
  details_->showDraft(all.empty() ? "" : all[current_].sketch);
  const QString failure = rules_->failureOf(pass);
  failure_->say(failure.isEmpty() ? refusal_ : failure);
  if (pass && pass->rewrite && node.node != kNoNode && holder == all.end() &&
      counted_ == document_.facts() && problem_.isEmpty() && failure.isEmpty())
    explain(*pass, node);
}

void CataloguePage::explain(const PassDef& pass, NodeRef node) {
  const auto say = [this, node, chosen = &pass](const std::string& why) {
    if (why.empty() || chosen != list_->currentPass() || node != document_.selection().node())
      return;
    reason_->say(QString("Leaves operator %1 alone: %2.")
                     .arg(QString::number(node.node), toQt(printable(why))));
  };
  if (pass.script) return rules_->explain(pass, node, say);
  reasonJob_.start(
      [facts = counted_, &pass, node, settings = settings()](const std::stop_token& stop) {
        return whyDeclined(facts->model(), pass, node, settings, stop);
      },
      say);
}

void CataloguePage::updateButtons() {
  const PassDef* pass = list_->currentPass();
  const int64_t total = std::ssize(matches());
  for (QToolButton* button : {previous_, next_, applyOne_}) button->setEnabled(total > 0);
  applySelected_->setEnabled(!selectedMatches().empty());
  applyAll_->setEnabled(total > 0 || (pass && pass->rewriteGraph));
  position_->setText(!pass            ? "Choose a pass"
                     : !pass->rewrite ? "For the whole model"
                     : counted_ != document_.facts() || (pass->script && rules_->isAtWork())
                         ? "Looking for matches…"
                     : total == 0 && !rules_->failureOf(pass).isEmpty() && pass->script
                         ? "The rule has failed"
                     : total == 0 ? "No match in this model"
                                  : QString("Match %1 of %2").arg(current_ + 1).arg(total));
}

void CataloguePage::step(int64_t by) {
  const int64_t total = std::ssize(matches());
  if (total == 0) return;
  if (document_.selection().node() == matches()[current_].root)
    current_ = (current_ + by + total) % total;
  const MatchSite match = matches()[current_];
  Selection selection{match.root.graph, match.nodes};
  std::erase(selection.nodes, match.root.node);
  selection.nodes.push_back(match.root.node);
  document_.reveal(std::move(selection));
}

void CataloguePage::apply(std::optional<std::set<NodeRef>> roots) {
  const PassDef* pass = list_->currentPass();
  std::string title(pass->name);
  if (roots)
    title +=
        roots->size() == 1 ? " on 1 match" : " on " + std::to_string(roots->size()) + " matches";
  OptimizeRequest request{.passes = {pass}, .isBare = true, .settings = settings()};
  request.settings.only = std::move(roots);
  if (!pass->script) return postPasses(document_, title, request);
  request.rules = list_->rules();
  postPasses(document_, title, request, [page = QPointer(this)](const QString& problem) {
    if (!page) return;
    page->refusal_ = problem;
    page->followSelection();
  });
}

}  // namespace cs
