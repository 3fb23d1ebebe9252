#include "widgets/tensor/explain_page.h"

#include "core/analysis/explanation.h"
#include "core/base/error.h"
#include "core/ir/convert.h"
#include "widgets/document.h"
#include "widgets/text.h"

namespace cs {
namespace {

QList<QStringList> explain(Session& session, NodeRef producer, const Value& result,
                           int64_t position) {
  const Node& node = session.facts().node(producer);
  std::vector<Value> operands;
  for (const TensorId id : node.inputs)
    operands.push_back(id == kNoTensor ? Value() : session.value({producer.graph, id}));
  const Explanation explanation =
      explainElement(node, operands, result.type(), position, session.state().options.rounding);
  QList<QStringList> rows;
  for (const auto& [name, value, reason] : stepsOf(explanation))
    rows.append({toQt(name), toQt(value), toQt(reason)});
  if (numberAt(result, position) != static_cast<double>(explanation.result)) {
    rows.append({"Held", toQt(formatElement(result, position)), "after an edit or a hook"});
  }
  return rows;
}

}  // namespace

ExplainPage::ExplainPage(ShownTensor& shown, Document& document)
    : ListPage(shown, {"", "", ""}), document_(document) {
  setObjectName("explain");
  setHeaderHidden(true);
  setSelectionMode(QAbstractItemView::NoSelection);
  connect(&shown, &ShownTensor::selectionChanged, this, &ExplainPage::refill);
}

NodeRef ExplainPage::producer() const {
  const TensorRef tensor = shown_.subject().tensor;
  if (tensor.tensor == kNoTensor) return {};
  return {tensor.graph, document_.facts()->topology(tensor.graph).producer(tensor.tensor)};
}

bool ExplainPage::applies() const {
  return shown_.hasNumbers() && shown_.subject().value.type().isQuantized() &&
         producer().node != kNoNode && isExplainable(document_.facts()->node(producer()));
}

void ExplainPage::fill() {
  const int64_t question = ++asked_;
  if (!applies()) return;
  if (shown_.selected() < 0)
    return shown_.select(shown_.statistics() ? shown_.statistics()->whole.maxAt : 0);
  document_.query(
      this,
      [this, question, node = producer(), result = shown_.subject().value,
       position = shown_.selected()](Session& session) {
        QList<QStringList> rows;
        QString problem;
        try {
          rows = explain(session, node, result, position);
        } catch (const Error& error) {
          problem = toSentence(error.what()) + '.';
        }
        return [=, this] {
          if (question == asked_) rows.isEmpty() ? setMessage(problem) : setRows(rows);
        };
      },
      this);
}

}  // namespace cs
