#include "widgets/passes/history_list.h"

#include "core/diagnose/compare/verification.h"
#include "widgets/document.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

std::string detailsOf(const Version& version, bool isSaved) {
  const Verdict* verdict = version.verdict.get();
  int64_t operators = 0;
  for (const Graph& graph : version.facts->model().graphs) operators += std::ssize(graph.nodes);
  std::vector<std::string> parts{plural(operators, "operator")};
  if (!version.score.empty()) parts.push_back(version.score);
  if (verdict) {
    parts.emplace_back(verdict->kind == Verdict::Kind::Unknown ? "values not compared"
                       : verdict->isFault()                    ? "values differ"
                                                               : "values kept");
  }
  if (isSaved) parts.emplace_back("on disk");
  std::string text = join(parts, " · ");
  for (const auto& firing : version.fired) {
    if (version.fired.size() > 1 || firing.first != version.title || firing.second > 1)
      text += "\n    " + formatFirings({firing});
  }
  return text;
}

}  // namespace

HistoryList::HistoryList(Document& document) : document_(document) {
  setObjectName("history");
  setSpacing(2);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  connect(this, &QListWidget::currentRowChanged, this, [this](int row) {
    if (row < 0) return;
    document_.post([row](Session& session) {
      if (row != session.state().version) session.goToVersion(row);
    });
  });
}

void HistoryList::refresh() {
  const SessionState& state = document_.state();
  const Theme& theme = Theme::of(palette());
  const QSignalBlocker quiet(this);
  while (count() > std::ssize(state.versions)) delete takeItem(count() - 1);
  for (int row = 0; const Version& version : state.versions) {
    if (row == count()) addItem("");
    const Verdict* verdict = version.verdict.get();
    const QString title = row == 0 ? "As opened" : toQt(printable(version.title));
    QListWidgetItem* entry = item(row);
    entry->setText(title + '\n' + toQt(detailsOf(version, row == state.savedVersion)));
    entry->setToolTip(QString("<b>%1</b>").arg(title.toHtmlEscaped()) +
                      (verdict ? "<br>" + toSentence(verdict->text()).toHtmlEscaped() : ""));
    entry->setData(Qt::ForegroundRole, row > state.version             ? theme.faintText
                                       : verdict && verdict->isFault() ? theme.error
                                                                       : QVariant());
    ++row;
  }
  setCurrentRow(static_cast<int>(state.version));
}

}  // namespace cs
