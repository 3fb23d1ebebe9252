#include <QInputDialog>
#include <QSettings>

#include "app/window/menus.h"
#include "core/workspace/session_commands.h"
#include "widgets/panels/breakpoints_panel.h"
#include "widgets/text.h"

namespace cs {
namespace {

using Phase = RunStatus::Phase;

constexpr auto kBudgetKey = "historyMiB";
constexpr int kMiB = 20;

void setBudget(Document& document, int64_t mebibytes) {
  document.post([mebibytes](Session& session) { session.setHistoryBudget(mebibytes << kMiB); });
}

void addOptions(QMenu* menu, Actions& actions, Document& document) {
  QAction* depthFirst = actions.addSwitch(menu, "&Depth-First Order", false, [&](bool isOn) {
    document.changeOptions(
        [isOn](RunOptions& options) { options.order = isOn ? Order::DepthFirst : Order::Stored; });
  });
  QAction* single = actions.addSwitch(menu, "Single Rounding, as &XNNPACK", false, [&](bool isOn) {
    document.changeOptions([isOn](RunOptions& options) {
      options.rounding = isOn ? Rounding::Single : Rounding::Double;
    });
  });
  QAction* micro = actions.addSwitch(menu, "TFLite Micro's &Kernels", false, [&](bool isOn) {
    document.changeOptions([isOn](RunOptions& options) { options.followsMicro = isOn; });
  });
  QObject::connect(&document, &Document::optionsChanged, menu, [=, &document] {
    depthFirst->setChecked(document.state().options.order == Order::DepthFirst);
    single->setChecked(document.state().options.rounding == Rounding::Single);
    micro->setChecked(document.state().options.followsMicro);
  });
  if (const QVariant saved = QSettings().value(kBudgetKey); saved.isValid())
    setBudget(document, std::max(saved.toInt(), 0));
  const auto askForBudget = [&, menu] {
    const SessionState& state = document.state();
    bool isAccepted = false;
    const int chosen = QInputDialog::getInt(
        menu->parentWidget()->window(), "History Budget",
        toQt(fmt::format("Memory for earlier values, in MiB ({} in use).\nWhat does not fit is "
                         "computed again when needed.",
                         formatBytes(state.run.historyBytes))),
        static_cast<int>(state.historyBudget >> kMiB), 0, 1 << 24, 256, &isAccepted);
    if (!isAccepted) return;
    QSettings().setValue(kBudgetKey, chosen);
    setBudget(document, chosen);
  };
  actions.add(menu, "&History Budget…", {}, askForBudget, Actions::always);
  const auto askForLimit = [&, menu] {
    bool isAccepted = false;
    const int limit = QInputDialog::getInt(
        menu->parentWidget()->window(), "Step Limit",
        "A run fails after this many operators.\nChanging it ends the run.",
        static_cast<int>(std::min<int64_t>(document.state().options.stepLimit, INT32_MAX)), 1,
        INT32_MAX, 1'000'000, &isAccepted);
    if (isAccepted)
      document.changeOptions([limit](RunOptions& options) { options.stepLimit = limit; });
  };
  actions.add(menu, "Step Limit…", {}, askForLimit, Actions::always);
}

}  // namespace

void addRunActions(QMenu* menu, Actions& actions, Document& document,
                   BreakpointsPanel& breakpoints) {
  const auto is = [&document](Phase phase) {
    return document.facts() && document.state().run.phase == phase;
  };
  const auto canGoOn = [=] { return is(Phase::Idle) || is(Phase::Paused); };
  const auto isAtRest = [=] { return canGoOn() || is(Phase::Finished); };
  // A hook that never returns keeps the run from ever being shown as running.
  const auto isWorking = [&, is] { return is(Phase::Running) || !document.busyWith().isEmpty(); };
  const auto hasOperator = [&] { return !document.selection().nodes.empty(); };
  const auto resume = [&document](Goal::Kind kind) {
    return [&document, kind] {
      document.postForModel([goal = Goal{kind, document.selection().node()}](
                                Session& session) { resumeByCards(session, goal); },
                            "Running");
    };
  };
  const auto restart = [&document](bool keepsState) {
    return [&document, keepsState] {
      document.postForModel(
          [keepsState](Session& session) {
            session.restart(keepsState);
            if (keepsState) session.resume({});
          },
          "Running");
    };
  };

  actions.add(ActionId::Run, menu, "&Run", Qt::Key_F5, resume(Goal::Kind::End), isAtRest);
  actions.add(ActionId::Pause, menu, "&Pause", Qt::Key_F6, [&] { document.pause(); }, isWorking);
  actions.add(
      ActionId::Stop, menu, "&Stop", Qt::SHIFT | Qt::Key_F5, [&] { document.stop(); },
      [=] { return isWorking() || is(Phase::Paused) || is(Phase::Finished); });
  actions.add(ActionId::Restart, menu, "Restar&t", Qt::CTRL | Qt::SHIFT | Qt::Key_F5,
              restart(false));
  actions.add(menu, "Run &Next, Keeping State", Qt::CTRL | Qt::Key_F5, restart(true),
              [=] { return is(Phase::Finished); });
  menu->addSeparator();
  actions.add(ActionId::StepBack, menu, "Step &Back", Qt::Key_F7, resume(Goal::Kind::StepBack),
              [&, isAtRest] { return isAtRest() && document.state().run.position > 0; });
  actions.add(ActionId::StepOver, menu, "Step &Over", Qt::Key_F10, resume(Goal::Kind::StepOver),
              canGoOn);
  actions.add(ActionId::StepInto, menu, "Step &Into", Qt::Key_F11, resume(Goal::Kind::StepInto),
              canGoOn);
  actions.add(ActionId::StepOut, menu, "Step O&ut", Qt::SHIFT | Qt::Key_F11,
              resume(Goal::Kind::StepOut),
              [&, is] { return is(Phase::Paused) && document.state().run.stack.size() > 1; });
  actions.add(ActionId::RunToSelection, menu, "Run to Se&lection", Qt::CTRL | Qt::Key_F10,
              resume(Goal::Kind::Operator), [=] { return isAtRest() && hasOperator(); });
  menu->addSeparator();

  const auto toggle = [&] {
    document.postForModel(
        [node = document.selection().node()](Session& session) { session.toggleBreakpoint(node); });
  };
  actions.add(ActionId::ToggleBreakpoint, menu, "To&ggle Breakpoint", Qt::Key_F9, toggle,
              hasOperator);
  actions.add(
      ActionId::EditBreakpoint, menu, "&Edit Breakpoint…", Qt::SHIFT | Qt::Key_F9,
      [&] { breakpoints.editAt(document.selection().node()); }, hasOperator);
  menu->addMenu(breakpoints.addMenu());
  actions.add(
      menu, "Re&move All Breakpoints", Qt::CTRL | Qt::SHIFT | Qt::Key_F9,
      [&] { document.post([](Session& session) { session.setBreakpoints({}); }); },
      [&] { return !document.state().breakpoints.empty(); });
  menu->addSeparator();
  addOptions(menu, actions, document);
}

}  // namespace cs
