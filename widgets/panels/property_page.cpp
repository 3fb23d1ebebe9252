#include "widgets/panels/property_page.h"

#include "core/analysis/channel_table.h"
#include "widgets/rich_text.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

/// Longer lists say how many more there are.
constexpr size_t kMostListed = 64;

QString link(std::string_view kind, int64_t graph, int64_t index, const QString& html) {
  return linkTo(toQt(fmt::format("{}:{}:{}", kind, graph, index)), html);
}

QString coloured(const QColor& colour, const QString& html) {
  return "<span style='color:" + colour.name() + "'>" + html + "</span>";
}

/// A fused operator lists the names of all its parts.
QString briefly(const std::string& name) {
  const size_t end = name.find(';');
  return toHtml(name.substr(0, end)) + (end == std::string::npos ? "" : ";…");
}

}  // namespace

QString PropertyPage::faint(const QString& html) const { return coloured(theme_.faintText, html); }

QString PropertyPage::nodeLink(NodeRef node) const {
  return link("node", node.graph, node.node,
              toHtml(fmt::format("{} #{}", printable(shownName(facts_.node(node))), node.node)));
}

void PropertyPage::addTitle(const QString& html) {
  html_ = this->html() +
          QString("<p style='font-size:large; margin-top:%1px; margin-bottom:3px'>")
              .arg(html_.isEmpty() ? 2 : 16) +
          html + "</p>";
  isInTable_ = false;
}

void PropertyPage::addHeading(const QString& text) {
  if (!std::exchange(isInTable_, true))
    html_ += "<table width='100%' cellspacing='0' cellpadding='1'>";
  if (!text.isEmpty())
    html_ += "<tr><td colspan='2' style='padding-top:8px'><b>" + text + "</b></td></tr>";
}

void PropertyPage::addRow(std::string_view name, const QString& html) {
  addHeading({});
  html_ += "<tr><td style='padding-right:10px; white-space:nowrap'>" + faint(toHtml(name)) +
           "</td><td width='100%'>" + html + "</td></tr>";
}

void PropertyPage::addProperties(const QString& heading, const std::vector<Property>& properties) {
  if (properties.empty()) return;
  addHeading(heading);
  for (const auto& [name, value] : properties) {
    // Across both columns, or the longest name would set the width of the first.
    html_ +=
        "<tr><td colspan='2'>" + faint(toHtml(name)) + " &nbsp;" + toHtml(value) + "</td></tr>";
  }
}

void PropertyPage::addOperands(const QString& heading, int32_t graph,
                               const std::vector<OperandSummary>& operands, Sources sources) {
  if (operands.empty()) return;
  addHeading(heading);
  for (const OperandSummary& operand :
       std::span(operands).first(std::min(operands.size(), 4 * kMostListed))) {
    if (operand.tensor == kNoTensor) {
      addRow(operand.role, faint(toHtml(operand.source)));
      continue;
    }
    const std::string port = portLabel(facts_.model(), facts_.graph(graph), operand.tensor);
    QString html = link("tensor", graph, operand.tensor, briefly(port)) +
                   (port == operand.name ? "" : " " + faint(briefly(operand.name))) + "<br>" +
                   toHtml(formatType(operand.type));
    if (sources == Sources::Shown)
      html +=
          " " + (operand.producer != kNoNode ? faint("from ") + nodeLink({graph, operand.producer})
                                             : faint(toHtml(operand.source)));
    if (!operand.quantization.empty()) html += "<br>" + faint(toHtml(operand.quantization));
    addRow(operand.role, html);
  }
  if (operands.size() > 4 * kMostListed)
    addRow({}, faint(QString("and %L1 more").arg(operands.size() - 4 * kMostListed)));
}

void PropertyPage::addCost(const Cost& cost) {
  addHeading("Cost");
  addRow("parameters", QString("%L1").arg(cost.parameters));
  addRow("MACs", QString("%L1").arg(cost.macs));
  addRow("bytes", toQt(formatBytes(cost.bytes)));
}

void PropertyPage::addModel(int32_t entry) {
  const ModelSummary summary = summarizeModel(facts_, entry);
  addTitle("<b>Model</b>");
  for (const auto& [name, value] : summary.general) addRow(name, toHtml(value));
  addOperands("Graph inputs", entry, summary.inputs);
  addOperands("Graph outputs", entry, summary.outputs);
  for (const SignatureSummary& signature : summary.signatures) {
    addHeading("Signature " + toHtml(signature.key));
    if (facts_.model().graphs.size() > 1) addRow("runs", toHtml(signature.graphName));
    for (const auto& [arrow, ports] :
         {std::pair("→ ", &signature.inputs), {"← ", &signature.outputs}}) {
      for (const OperandSummary& port :
           std::span(*ports).first(std::min(ports->size(), kMostListed))) {
        addRow(port.role,
               faint(arrow) + (port.tensor == kNoTensor ? faint(toHtml(port.source))
                                                        : link("tensor", signature.graph,
                                                               port.tensor, briefly(port.name))));
      }
    }
  }
  const auto graphs = std::ssize(facts_.model().graphs);
  if (graphs > 1) addHeading("Subgraphs");
  for (int32_t graph = 0; graphs > 1 && graph < std::min<int64_t>(graphs, 16 * kMostListed);
       ++graph) {
    addRow(std::to_string(graph),
           link("graph", graph, 0, toHtml(graphLabel(facts_.model(), graph))) + " " +
               faint(toQt(plural(std::ssize(facts_.graph(graph).nodes), "operator"))));
  }
  addProperties("Operators", summary.operators);
  addProperties("Metadata", summary.metadata);
  addProperties("Packed files", summary.packedFiles);
  addProperties("Bundle", summary.sections);
}

void PropertyPage::addNode(NodeRef ref, bool ranThroughFloat) {
  const NodeSummary summary = summarizeNode(facts_, ref);
  const Node& node = facts_.node(ref);
  const std::string title =
      node.code == Op::StablehloComposite ? printable(shownName(node)) : summary.title;
  addTitle("<b>" + toHtml(title) + "</b> " + faint(QString("#%1").arg(ref.node)));
  if (!summary.problem.empty()) addRow("state", coloured(theme_.error, toHtml(summary.state())));
  addRow("version", QString::number(summary.version));
  for (const std::string& warning : summary.warnings)
    addRow("warning", coloured(theme_.warning, toHtml(warning)));
  if (ranThroughFloat)
    addRow("kernel", "ran through float: dequantized, computed and quantized again");
  for (const SubgraphCall& call : subgraphsOf(facts_.node(ref))) {
    if (facts_.model().hasGraph(call.graph))
      addRow(call.role,
             link("graph", call.graph, 0, toHtml(graphLabel(facts_.model(), call.graph))));
  }
  addOperands("Inputs", ref.graph, summary.inputs, Sources::Shown);
  addOperands("Outputs", ref.graph, summary.outputs);
  addProperties("Options", summary.options);
  addCost(summary.cost);
  if (!summary.origins.empty()) addHeading("Origins");
  for (const std::string& origin :
       std::span(summary.origins).first(std::min(summary.origins.size(), kMostListed)))
    html_ += "<tr><td colspan='2'>" + toHtml(origin) + "</td></tr>";
}

void PropertyPage::addNodes(int32_t graph, const std::vector<NodeId>& nodes) {
  Cost cost;
  std::map<std::string, int64_t> counts;
  for (const NodeId node : nodes) {
    cost += facts_.cost({graph, node});
    ++counts[printable(shownName(facts_.node({graph, node})))];
  }
  addTitle("<b>" + toQt(plural(std::ssize(nodes), "operator")) + "</b>");
  addCost(cost);
  std::vector<Property> kinds;
  for (const auto& [name, count] : counts) kinds.push_back({name, std::to_string(count)});
  addProperties("Operators", kinds);
}

void PropertyPage::addTensor(TensorRef ref) {
  const OperandSummary summary = summarizeTensor(facts_, ref, {});
  const Tensor& tensor = facts_.graph(ref.graph).tensors[ref.tensor];
  addTitle("<b>Tensor</b> " + faint(QString::number(ref.tensor)));
  addRow("name", toHtml(summary.name));
  addRow("type", toHtml(formatType(summary.type)));
  addRow("source", summary.producer != kNoNode ? nodeLink({ref.graph, summary.producer})
                                               : toHtml(summary.source));
  const std::span<const NodeId> readers = facts_.topology(ref.graph).readers(ref.tensor);
  QStringList links;
  for (const NodeId reader : readers.first(std::min(readers.size(), kMostListed)))
    links.append(nodeLink({ref.graph, reader}));
  links.removeDuplicates();
  if (readers.size() > kMostListed)
    links.append(faint(QString("and %L1 more").arg(readers.size() - kMostListed)));
  if (facts_.topology(ref.graph).isOutput(ref.tensor)) links.append("graph output");
  addRow("read by", links.isEmpty() ? faint("nothing") : links.join(", "));
  if (const std::string storage = describeStorage(tensor); !storage.empty())
    addRow("storage", toHtml(storage));
  if (!summary.quantization.empty()) addRow("quantization", toHtml(summary.quantization));
  if (tensor.type.isPerChannel()) addChannels(ref);
}

void PropertyPage::addChannels(TensorRef ref) {
  const TensorType& type = facts_.graph(ref.graph).tensors[ref.tensor].type;
  const int64_t count = describableChannels(type);
  addHeading("Channels &nbsp;<span style='font-weight:normal'>" +
             link("channels", ref.graph, ref.tensor, QString("copy all %L1").arg(count)) +
             "</span>");
  html_ += "</table><table cellspacing='0' cellpadding='1' width='100%'><tr>";
  for (const char* heading : {"", "scale", "zero point", "real range"})
    html_ += "<td>" + faint(heading) + "</td>";
  for (int64_t channel = 0; channel < std::min<int64_t>(count, 4 * kMostListed); ++channel) {
    html_ += "</tr><tr><td>" + faint(QString::number(channel)) +
             toQt(fmt::format("</td><td>{:.5g}</td><td>{}</td><td>{}</td>", type.scale(channel),
                              type.zeroPoint(channel), describeRealRange(type, channel)));
  }
  html_ += "</tr></table>";
  isInTable_ = false;
}

}  // namespace cs
