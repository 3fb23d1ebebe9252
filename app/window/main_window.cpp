#include "app/window/main_window.h"

#include <QCloseEvent>
#include <QFileInfo>
#include <QMenuBar>
#include <QMimeData>

#include "app/window/edit_guard.h"
#include "app/window/files.h"
#include "app/window/menus.h"
#include "app/window/model_saver.h"
#include "app/window/panel_arrangement.h"
#include "app/window/status_bar.h"
#include "app/window/tool_bar.h"
#include "core/diagnose/compare/comparison.h"
#include "core/python/scripting.h"
#include "widgets/banner.h"
#include "widgets/colour_box.h"
#include "widgets/compare/compare_panel.h"
#include "widgets/find_field.h"
#include "widgets/generate/generate_panel.h"
#include "widgets/graph/graph_page.h"
#include "widgets/icons.h"
#include "widgets/inputs/inputs_panel.h"
#include "widgets/next_step.h"
#include "widgets/panels/breakpoints_panel.h"
#include "widgets/panels/inspector_panel.h"
#include "widgets/panels/memory_panel.h"
#include "widgets/panels/outline_panel.h"
#include "widgets/panels/problems_panel.h"
#include "widgets/panels/profile_panel.h"
#include "widgets/panels/table_panels.h"
#include "widgets/parts.h"
#include "widgets/passes/edit_actions.h"
#include "widgets/passes/passes_panel.h"
#include "widgets/python/console_panel.h"
#include "widgets/python/script_panel.h"
#include "widgets/quantize/quantize_panel.h"
#include "widgets/results/evaluate_panel.h"
#include "widgets/results/results_panel.h"
#include "widgets/tensor/tensor_panel.h"
#include "widgets/text.h"
#include "widgets/timeline_bar.h"

namespace cs {
namespace {

/// The banner stays, in case nothing is chosen.
void invite(Banner& banner, QMenu& thingsToTry) {
  banner.tell(Banner::Tone::Notice,
              "This is an example. Drop your own model here, or:", "Try Something…", [&] {
                invite(banner, thingsToTry);
                thingsToTry.popup(QCursor::pos());
              });
}

}  // namespace

MainWindow::MainWindow(const QString& resources, const QString& manual)
    : document_(makePython),
      actions_(new Actions(document_, *this)),
      edits_(new EditActions(document_, this)),
      banner_(new Banner),
      graph_(new GraphPage(document_)),
      find_(new FindField(document_)),
      saver_(new ModelSaver(document_, *this, *banner_, resources)),
      files_(new Files(document_, *this, *banner_, *saver_, resources)) {
  setWindowTitle("Circlescope");
  setWindowIcon(iconOf(Icon::Application));
  setAcceptDrops(true);
  addCentre();
  addPanels();
  addMenus(manual);
  addTools();
  setStatusBar(new StatusBar(document_, *arrangement_));
  arrangement_->arrange({1366, 768});
  graph_->setFocus();

  connect(&document_, &Document::historyChanged, this, [this] {
    setWindowTitle(QFileInfo(toQt(document_.state().path)).fileName().replace("[*]", "[*][*]") +
                   "[*] – Circlescope");
    setWindowModified(document_.state().isModified());
  });
  connect(&document_, &Document::modelChanged, this, [this] {
    banner_->hide();
    // Ctrl+Z is now for the model, and a search field would keep it.
    if (qobject_cast<QLineEdit*>(focusWidget())) graph_->setFocus();
  });
  connect(&document_, &Document::runChanged, this, &MainWindow::followRun);
  connect(&document_, &Document::failed, this, [this](const QString& message) {
    showsRunError_ = false;
    banner_->tell(Banner::Tone::Error, message);
  });
  for (const auto change : {&Document::inputsChanged, &Document::hooksChanged,
                            &Document::optionsChanged, &Document::breakpointsChanged})
    connect(&document_, change, banner_, [this] {
      if (!showsRunError_) banner_->dismissError();
    });
  connect(graph_, &GraphPage::menuRequested, this, &MainWindow::showGraphMenu);
}

MainWindow::~MainWindow() {
  // The views hold the document, which as a member would go before them.
  document_.disconnect();
  guard_.reset();
  delete actions_;
  delete edits_;
  arrangement_.reset();
  qDeleteAll(findChildren<QToolBar*>(Qt::FindDirectChildrenOnly));
  delete takeCentralWidget();
}

void MainWindow::addCentre() {
  auto* centre = new QWidget;
  QVBoxLayout* layout = columnIn(centre);
  layout->addWidget(banner_);
  layout->addWidget(graph_, 1);
  layout->addWidget(new TimelineBar(document_));
  setCentralWidget(centre);
}

void MainWindow::addPanels() {
  auto* outline = new OutlinePanel(document_, graph_->view().source());
  auto* console = new ConsolePanel(document_);
  breakpoints_ = new BreakpointsPanel(document_);
  tensor_ = new TensorPanel(document_);
  script_ = new ScriptPanel(document_);
  compare_ = new ComparePanel(document_);
  passes_ = new PassesPanel(document_);
  profile_ = new ProfilePanel(document_);
  evaluate_ = new EvaluatePanel(document_);
  quantize_ = new QuantizePanel(document_);
  auto* results = new ResultsPanel(document_);
  inputs_ = new InputsPanel(document_);
  inspector_ = new InspectorPanel(document_);
  arrangement_ = std::make_unique<PanelArrangement>(
      *this, Panels{outline, inputs_, passes_, breakpoints_}, Panels{inspector_, tensor_, results},
      std::vector<Topic>{
          {"contents", "What is in it?", {new ModelPanel(document_), console}},
          {"right",
           "Is it right?",
           {new GeneratePanel(document_), new ProblemsPanel(document_), compare_, evaluate_}},
          {"fit", "Does it fit?", {new MemoryPanel(document_)}},
          {"fast", "How fast is it?", {profile_}},
          {"change", "Change it", {quantize_, script_}, passes_}});
  for (const Topic& topic : arrangement_->topics()) {
    for (const Panel* panel : topic.panels)
      connect(panel, &Panel::stepRequested, this, &MainWindow::take);
  }
  // Qt would hand the keys to whichever field comes next.
  connect(arrangement_.get(), &PanelArrangement::drawersClosed, graph_,
          qOverload<>(&QWidget::setFocus));
  connect(outline, &OutlinePanel::groupChosen, &graph_->view(), &GraphView::revealGroup);
  connect(console, &ConsolePanel::sourceRequested, script_, &ScriptPanel::showSource);
  connect(passes_, &PassesPanel::sourceRequested, script_, &ScriptPanel::showSource);
  connect(evaluate_, &EvaluatePanel::comparisonRequested, compare_, &Panel::reveal);
  connect(evaluate_, &EvaluatePanel::recordPicked, results, &Panel::turnRequested);
  connect(graph_, &GraphPage::inputsRequested, inputs_, &Panel::reveal);
}

void MainWindow::addMenus(const QString& manual) {
  Actions& actions = *actions_;
  QMenu* file = menuBar()->addMenu("&File");
  addOpenActions(file, actions, *files_);
  addSaveActions(file, actions, *saver_);
  file->addSeparator();
  addHookActions(file, actions, document_, *files_, *script_);
  file->addSeparator();
  addExportAction(file, actions, document_, *graph_);
  addDeviceActions(file, actions, document_, *profile_);
  file->addSeparator();
  actions.add(file, "&Quit", Qt::CTRL | Qt::Key_Q, [this] { close(); }, Actions::always);

  QMenu* edit = menuBar()->addMenu("&Edit");
  addEditActions(edit, actions, document_, *graph_);
  edit->addSeparator();
  edit->addActions(edits_->all());
  edit->addSeparator();
  actions.add(edit, "&Find", Qt::CTRL | Qt::Key_F, [this] {
    find_->setFocus();
    find_->selectAll();
  });
  actions.add(edit, "Find Ne&xt", Qt::Key_F3, [this] { find_->goOn(1); });
  actions.add(edit, "Find Pre&vious", Qt::SHIFT | Qt::Key_F3, [this] { find_->goOn(-1); });

  addViewActions(menuBar()->addMenu("&View"), actions, document_, *graph_);
  addGoActions(menuBar()->addMenu("&Go"), actions, document_, *graph_);
  addRunActions(menuBar()->addMenu("&Run"), actions, document_, *breakpoints_);
  menuBar()->addMenu(tensor_->menu())->setText("&Tensor");
  passes_->addTo(*menuBar()->addMenu("&Passes"));
  compare_->addTo(*menuBar()->addMenu("&Compare"));
  evaluate_->addTo(*menuBar()->addMenu("Ev&aluate"));
  quantize_->addTo(*menuBar()->addMenu("&Quantize"));

  addWindowMenu();
  thingsToTry_ = addHelpActions(menuBar()->addMenu("&Help"), actions, *this, *files_, manual);
}

void MainWindow::addWindowMenu() {
  QMenu* menu = menuBar()->addMenu("&Window");
  const auto add = [&](const QString& text, const QKeySequence& key,
                       std::function<void()> perform) {
    actions_->add(menu, text, key, std::move(perform), Actions::always);
  };
  for (int number = 1; const Topic& topic : arrangement_->topics())
    add(topic.title, QString("Ctrl+%1").arg(number++), [&] { arrangement_->toggle(topic); });
  for (const Panels& panels : arrangement_->groups()) {
    menu->addSeparator();
    for (Panel* panel : panels) {
      add(panel->windowTitle(),
          panel->objectName() == "console" ? Qt::CTRL | Qt::Key_J : QKeySequence(),
          [panel] { panel->revealAndFocus(); });
    }
  }
  menu->addSeparator();
  add("&Reset Arrangement", {}, [this] { arrangement_->arrange(size()); });
}

void MainWindow::take(NextStep step) {
  using enum NextStep;
  switch (step) {
    case Inspect: return inspector_->reveal();
    case RunToSelection:
      // A run may be past it.
      document_.stop();
      return document_.postForModel(
          [node = document_.selection().node()](Session& session) {
            session.resume({Goal::Kind::Operator, node});
          },
          "Running");
    case GoToToken: return document_.goToToken(document_.state().comparison.result->shownToken);
    case ChooseInputs: return inputs_->reveal();
    case WritePrompt: return findChild<GeneratePanel*>()->revealAndFocus();
    case WriteHook: return script_->revealAndFocus();
    case ChooseReference: return compare_->commands().chooseFile->trigger();
    case ChooseReferenceModel: return evaluate_->commands().chooseReference->trigger();
    case CompareOnAll: return compare_->commands().repeat->trigger();
    case ChooseDataSet: return evaluate_->commands().chooseFile->trigger();
    case Simplify: passes_->reveal(); return passes_->simplifyAction()->trigger();
    case ShowPasses: return passes_->reveal();
    case FitToMicro: return passes_->fitAction()->trigger();
    case Quantize: return quantize_->reveal();
    case SaveAs: return saver_->saveAs();
    case ExportCulprit: return compare_->commands().exportCulprit->trigger();
  }
}

void MainWindow::addTools() {
  auto* colours = new ColourBox(document_);
  connect(colours, &ColourBox::colouringChanged, graph_, &GraphPage::setColouring);
  connect(find_, &FindField::dismissed, graph_, qOverload<>(&QWidget::setFocus));
  addToolBar(new ToolBar(*actions_, colours, find_));
}

void MainWindow::showGraphMenu(const QPoint& position) {
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  using enum ActionId;
  for (const std::vector<ActionId>& group :
       {std::vector{ToggleBreakpoint, EditBreakpoint, RunToSelection},
        {HighlightUpstream, HighlightDownstream, EnterSubgraph, LeaveSubgraph},
        {FoldGroup, UnfoldGroup, Fit},
        {Copy}}) {
    for (const ActionId id : group) {
      if ((*actions_)[id]->isEnabled()) menu->addAction((*actions_)[id]);
    }
    menu->addSeparator();
  }
  for (QAction* edit : edits_->all() + QList{passes_->writeRuleAction()}) {
    if (edit->isEnabled()) menu->addAction(edit);
  }
  menu->popup(position);
}

void MainWindow::followRun() {
  const Stop& stop = document_.state().run.stop;
  const bool showedError = std::exchange(showsRunError_, stop.reason == Stop::Reason::Error);
  if (showsRunError_) banner_->tell(Banner::Tone::Error, toSentence(stop.message));
  if (showedError && !showsRunError_) banner_->hide();
}

void MainWindow::welcome() {
  auto* welcome = new Banner("welcome");
  qobject_cast<QBoxLayout*>(centralWidget()->layout())->insertWidget(0, welcome);
  invite(*welcome, *thingsToTry_);
  connect(&document_, &Document::modelChanged, welcome, [this, welcome] {
    if (document_.state().revisions.file > 1) welcome->hide();
  });
}

void MainWindow::restoreArrangement() { arrangement_->restore(); }

void MainWindow::guardEdits(const QString& folder) {
  auto* offer = new Banner("recovery");
  qobject_cast<QBoxLayout*>(centralWidget()->layout())->insertWidget(0, offer);
  guard_ = std::make_unique<EditGuard>(document_, *saver_, *script_, *offer, folder.toStdString());
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (!mayClose_ && script_->settleEdits()) {
    saver_->settleEdits([this] {
      mayClose_ = true;
      // Saving ends after this event has been refused.
      QMetaObject::invokeMethod(this, &QWidget::close, Qt::QueuedConnection);
    });
  }
  event->setAccepted(mayClose_);
  if (!mayClose_) return;
  arrangement_->save();
  if (guard_) guard_->release();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (event->mimeData()->urls().value(0).isLocalFile()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  // Later, so that a question does not hold up the program that the file came from.
  QMetaObject::invokeMethod(
      this,
      [this, path = event->mimeData()->urls().value(0).toLocalFile()] {
        files_->openDropped(path);
      },
      Qt::QueuedConnection);
  event->acceptProposedAction();
}

}  // namespace cs
