#include <QClipboard>
#include <QGuiApplication>

#include "app/window/menus.h"
#include "core/analysis/model_summary.h"
#include "core/base/spreadsheet.h"
#include "core/diagram/picking.h"
#include "widgets/graph/graph_page.h"
#include "widgets/text.h"

namespace cs {
namespace {

std::string describeSelection(const ModelFacts& facts, const Selection& selection) {
  if (selection.isEmpty()) return formatModelSummary(facts);
  if (selection.nodes.empty())
    return asPlainCell(tensorLabel(facts.graph(selection.graph), selection.tensor));
  std::string text;
  for (const NodeId node : selection.nodes)
    text +=
        fmt::format("#{} {}", node, formatSummary(summarizeNode(facts, {selection.graph, node})));
  return text;
}

}  // namespace

void addEditActions(QMenu* menu, Actions& actions, Document& document, GraphPage& page) {
  const auto moveBy = [&document](int step) {
    return [&document, step] {
      document.post(
          [step](Session& session) { session.goToVersion(session.state().version + step); });
    };
  };
  QAction* undo = actions.add(menu, "&Undo", Qt::CTRL | Qt::Key_Z, moveBy(-1),
                              [&] { return document.state().version > 0; });
  QAction* redo = actions.add(menu, "&Redo", Qt::CTRL | Qt::SHIFT | Qt::Key_Z, moveBy(1), [&] {
    return document.state().version + 1 < std::ssize(document.state().versions);
  });
  QObject::connect(&document, &Document::historyChanged, &actions, [=, &document] {
    const SessionState& state = document.state();
    const auto titleOf = [&](int64_t version) {
      return version < std::ssize(state.versions)
                 ? toQt(state.versions[version].title).left(60).replace('&', "&&")
                 : QString();
    };
    undo->setText("&Undo " + titleOf(state.version));
    redo->setText("&Redo " + titleOf(state.version + 1));
  });
  menu->addSeparator();

  const auto copy = [&] {
    QGuiApplication::clipboard()->setText(
        toQt(describeSelection(*document.facts(), document.selection())));
  };
  const auto selectAll = [&] {
    const DiagramSource& source = page.view().source();
    const int32_t graph = document.selection().graph;
    if (source.shows(document.facts(), graph))
      document.select({graph, operatorsOf(*source.diagram()->outline, 0)});
  };
  const auto deselect = [&] {
    if (document.highlight().empty()) document.select({document.selection().graph});
    document.setHighlight({});
  };
  confineToGraph(actions.add(ActionId::Copy, menu, "&Copy", Qt::CTRL | Qt::Key_C, copy), page);
  confineToGraph(actions.add(menu, "Select &All", Qt::CTRL | Qt::Key_A, selectAll), page);
  confineToGraph(actions.add(menu, "Select &Nothing", Qt::Key_Escape, deselect), page);
}

}  // namespace cs
