#include "widgets/passes/passes_panel.h"

#include <QAction>
#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>
#include <QTabWidget>
#include <QToolButton>

#include "core/diagnose/compare/verification.h"
#include "core/passes/diff/size_change.h"
#include "core/passes/micro_fit.h"
#include "core/workspace/history_script.h"
#include "widgets/document.h"
#include "widgets/inquiry_bar.h"
#include "widgets/paragraph.h"
#include "widgets/parts.h"
#include "widgets/passes/catalogue_page.h"
#include "widgets/passes/comparison_window.h"
#include "widgets/passes/history_list.h"
#include "widgets/passes/post_edit.h"
#include "widgets/passes/rule_actions.h"
#include "widgets/rich_text.h"
#include "widgets/scrolling_text.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

QToolButton* wideButtonFor(QAction* action, const char* name) {
  QToolButton* button = buttonFor(action, name);
  button->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  return button;
}

bool fitsMicro(const std::vector<std::string>& flags) {
  return !std::ranges::search(flags, OptimizeRequest{.fitsMicro = true}.flags()).empty();
}

std::string brieflyFired(Firings fired) {
  constexpr size_t kShown = 3;
  if (fired.size() == 1) return plural(fired[0].second, "rewrite");
  if (fired.size() <= kShown) return formatFirings(fired);
  std::ranges::stable_sort(fired, std::greater(), &Firings::value_type::second);
  return fmt::format("{} and {} more, in History",
                     formatFirings({fired.begin(), fired.begin() + kShown}), fired.size() - kShown);
}

QAction* makeResizableAction(QObject* owner) {
  auto* action = new QAction("Keep Inputs &Resizable", owner);
  action->setToolTip("Hold back passes after which an app could not resize a .tflite's inputs");
  action->setCheckable(true);
  action->setChecked(true);
  return action;
}

/// What an edit did. After a fit to TFLite Micro, also what it left: in short, and in full.
struct Account {
  std::string change;
  std::string unmended{};
  std::string details{};
};

Account accountOf(const ModelFacts& before, const Version& version, const std::stop_token& stop) {
  if (!fitsMicro(version.flags)) return {describeSizeChange(before, *version.facts)};
  const FitReport report = reportOnFit(before.model(), version.facts->model(), stop);
  const std::string figures = join(report.figures, "\n");
  if (report.unmended.empty()) return {figures + '\n' + report.verdict};
  std::vector<std::string> lines;
  std::ranges::transform(report.unmended, std::back_inserter(lines), printable);
  return {figures, report.verdict + ". " + lines[0], join(lines, "\n")};
}

}  // namespace

PassesPanel::PassesPanel(Document& document)
    : Panel("passes", "Passes"),
      document_(document),
      simplify_(makeAction(this, "&Simplify",
                           "Apply every pass that keeps the values and makes the model no bigger",
                           [this] { apply("Simplify", {.simplifies = true}); })),
      levelO1_(makeAction(this, "Apply &O1", "Apply the passes of ONE's level O1",
                          [this] { apply("O1", {.isO1 = true}); })),
      fit_(makeAction(this, "Fit to TFLite &Micro",
                      "Lower what TFLite Micro lacks, and shrink the arena that it needs",
                      [this] {
                        reveal();
                        apply("Fit to TFLite Micro", {.fitsMicro = true});
                      })),
      resizable_(makeResizableAction(this)),
      compare_(makeAction(this, "&Before and After…", "Show this version beside an earlier one",
                          [this] { showComparison(); })),
      copy_(makeAction(
          this, "&Copy as Command Line", "Copy the optimize commands that lead to this version",
          [this] {
            QGuiApplication::clipboard()->setText(toQt(commandsFor(document_.state())));
            Q_EMIT document_.remarked("Copied the commands");
          })),
      rules_(new RuleActions(document, *this)),
      tabs_(new QTabWidget),
      catalogue_(new CataloguePage(document, simplify_, resizable_, fit_)),
      history_(new HistoryList(document)),
      title_(new Paragraph("title", true)),
      difference_(new Paragraph("difference")),
      fired_(new Paragraph("fired")),
      unmended_(new Paragraph("unmended")),
      verdict_(new Paragraph("verdict")),
      progress_(new InquiryBar("verifyProgress")) {
  fit_->setIconText("Fit to Micro");
  tabs_->setDocumentMode(true);
  tabs_->addTab(catalogue_, "Catalogue");
  tabs_->addTab(makeHistoryPage(), "History");
  auto* content = new QWidget;
  QVBoxLayout* column = columnIn(content);
  column->addWidget(tabs_, 1);
  column->addWidget(makeReport());
  setContent(content);

  refreshOn(&document, &Document::historyChanged, &Document::selectionChanged,
            &Document::verdictsChanged, &Document::rulesChanged);
  connect(catalogue_, &CataloguePage::sourceRequested, this, &PassesPanel::sourceRequested);
  connect(rules_, &RuleActions::sourceRequested, this, &PassesPanel::sourceRequested);
  connect(rules_, &RuleActions::otherFileLoaded, this, [this] {
    reveal();
    tabs_->setCurrentWidget(catalogue_);
  });
  connect(&document, &Document::historyChanged, this, &PassesPanel::updateActions);
  updateActions();
}

void PassesPanel::addTo(QMenu& menu) {
  menu.addActions({simplify_, levelO1_, fit_, resizable_, compare_, copy_});
  menu.addSeparator();
  menu.addActions({rules_->load, rules_->write, rules_->open, rules_->unload});
  menu.addSeparator();
  QMenu* family = nullptr;
  for (const PassDef& pass : allPasses()) {
    if (!family || family->title() != toQt(pass.family)) family = menu.addMenu(toQt(pass.family));
    const bool needsArgument =
        std::ranges::count(pass.parameters, pass.name, &PassParameter::name) > 0;
    QAction* entry =
        makeAction(this, toQt(pass.name) + (needsArgument ? "…" : ""), toQt(pass.summary),
                   [this, &pass, needsArgument] {
                     if (needsArgument) {
                       reveal();
                       tabs_->setCurrentWidget(catalogue_);
                       catalogue_->choose(pass);
                     } else {
                       apply(std::string(pass.name), {.passes = {&pass}, .isBare = true});
                     }
                   });
    entry->setStatusTip(entry->toolTip());
    entry->setEnabled(simplify_->isEnabled());
    connect(simplify_, &QAction::enabledChanged, entry, &QAction::setEnabled);
    family->addAction(entry);
  }
}

QAction* PassesPanel::writeRuleAction() const { return rules_->write; }

QWidget* PassesPanel::makeHistoryPage() {
  auto* page = new QWidget;
  auto* column = new QVBoxLayout(page);
  column->setContentsMargins(6, 6, 6, 6);
  column->addWidget(history_);
  column->addWidget(wideButtonFor(copy_, "copy"));
  return page;
}

QWidget* PassesPanel::makeReport() {
  auto* rule = new QFrame;
  rule->setFrameStyle(QFrame::HLine | QFrame::Sunken);
  auto* report = new QWidget;
  auto* column = new QVBoxLayout(report);
  column->setContentsMargins(6, 0, 6, 6);
  column->setSpacing(3);
  for (QWidget* part :
       std::initializer_list<QWidget*>{rule, title_, fired_, difference_, unmended_, verdict_,
                                       progress_, wideButtonFor(compare_, "compare")})
    column->addWidget(part);
  return report_ = new ScrollingText(report);
}

void PassesPanel::updateActions() {
  for (QAction* action : {simplify_, levelO1_, fit_})
    action->setEnabled(document_.facts() != nullptr);
  for (QAction* action : {compare_, copy_}) action->setEnabled(document_.state().version > 0);
}

void PassesPanel::apply(const std::string& title, OptimizeRequest request) {
  request.settings.hasFixedShapes = !resizable_->isChecked();
  postPasses(document_, title, request);
}

void PassesPanel::refresh() {
  if (!document_.facts()) {
    showHint("Open a model to see which passes match it.");
    return;
  }
  showContent();
  catalogue_->refresh();
  history_->refresh();
  refreshReport();
}

void PassesPanel::refreshReport() {
  const SessionState& state = document_.state();
  report_->setVisible(state.version > 0);
  progress_->watch(state.verification, InquiryBar::Entrance::Late);
  if (state.version == 0) return;
  const Version& version = state.versions[state.version];
  const Theme& theme = Theme::of(palette());
  title_->say(toQt(printable(version.title)));
  fired_->say(toQt(brieflyFired(version.fired)), theme.faintText);
  fired_->setToolTip(toToolTip(toQt(formatFirings(version.fired)).replace(", ", "\n")));
  if (const Verdict* verdict = version.verdict.get()) {
    const QColor colour = verdict->isFault()                     ? theme.error
                          : verdict->kind == Verdict::Kind::Kept ? theme.success
                                                                 : theme.faintText;
    const QString text = toSentence(printable(verdict->text())) + '.';
    verdict_->say(verdict->kind == Verdict::Kind::Kept
                      ? toQt(fmt::format("Values kept on {}.\nLargest difference: {:.3g}",
                                         verdict->inputs(), verdict->largestDifference))
                      : text,
                  colour);
    verdict_->setToolTip("<p>" + text.toHtmlEscaped());
  } else {
    verdict_->say(!version.score.empty() ? "Against the float model: " + toQt(version.score) + '.'
                  : state.verification   ? "Running both versions…"
                                         : "The values were not checked.",
                  theme.faintText);
    verdict_->setToolTip({});
  }
  if (std::exchange(reported_, version.facts).lock() == version.facts) return;
  difference_->say({});
  unmended_->say({});
  differenceJob_.start(
      [before = state.versions[state.version - 1].facts, version](const std::stop_token& stop) {
        return accountOf(*before, version, stop);
      },
      [this](const Account& account) {
        difference_->say(toSentence(account.change));
        unmended_->say(toQt(account.unmended), Theme::of(palette()).error);
        unmended_->setToolTip(account.details.empty() ? QString()
                                                      : "<p style='white-space:pre-wrap'>" +
                                                            toQt(account.details).toHtmlEscaped());
      });
}

void PassesPanel::showComparison() {
  if (!comparison_) comparison_ = new ComparisonWindow(document_, this);
  comparison_->show();
  comparison_->raise();
  comparison_->activateWindow();
}

}  // namespace cs
