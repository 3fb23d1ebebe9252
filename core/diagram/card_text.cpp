#include "core/diagram/card_text.h"

#include <cmath>

#include "core/analysis/node_summary.h"
#include "core/base/text.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ir/options.gen.h"
#include "core/ops/decoded_weights.h"

namespace cs {
namespace {

constexpr size_t kMostRows = 12;

bool startsCharacter(char byte) { return (static_cast<uint8_t>(byte) & 0xc0) != 0x80; }

/// Names differ most at their end, and messages at their start.
std::string shortened(std::string_view text, size_t most, bool keepsEnd) {
  if (text.size() <= most) return printable(text);
  size_t cut = keepsEnd ? text.size() - most : most;
  while (cut > 0 && cut + 4 > (keepsEnd ? text.size() - most : most) && !startsCharacter(text[cut]))
    --cut;
  return keepsEnd ? "…" + printable(text.substr(cut)) : printable(text.substr(0, cut)) + "…";
}

std::string shortName(std::string_view name) {
  return shortened(name.substr(0, name.find(';')), 36, true);
}

/// A scalar or a few integers by value; else the shape, and the type of weights that are
/// not float32.
std::string describeConstant(const ModelFacts& facts, TensorRef ref) {
  const Tensor& tensor = facts.graph(ref.graph).tensors[ref.tensor];
  const TensorType& type = tensor.type;
  const bool steers = facts.steers(ref);
  if (tensor.data && type.rank() <= 1 && isSaneShape(type.shape) && type.count() > 0 &&
      type.count() <= (steers ? 6 : 1) && (isInteger(type.dtype) || isFloat(type.dtype))) {
    try {
      const Value value = decodeConstant(facts.graph(ref.graph), ref.tensor);
      if (!steers) return fmt::format("= {:.4g}", realAt(value, 0));
      return "= " + (type.rank() == 0 ? formatElement(value, 0) : formatShape(integersOf(value)));
    } catch (const Error&) {
      return "unreadable";
    }
  }
  const std::string shape = formatDimensions(facts.shownType(ref).shape);
  return type.rank() < 2 || type.dtype == DType::Float32 ? shape : shape + " " + nameOf(type.dtype);
}

/// "16×3×3×3 from sparse float16".
std::string describeDecodedWeight(const Outline& outline, TensorId decoded) {
  const ModelFacts& facts = outline.facts();
  const Graph& graph = facts.graph(outline.graph());
  const TensorId stored = storedWeightsOf(graph, facts.topology(outline.graph()), decoded);
  return fmt::format(
      "{} from {}{}", formatDimensions(facts.shownType({outline.graph(), decoded}).shape),
      graph.tensors[stored].sparsity ? "sparse " : "", nameOf(graph.tensors[stored].type.dtype));
}

void addOperands(const Outline& outline, int32_t card, const Node& node,
                 std::vector<CardRow>& rows) {
  const ModelFacts& facts = outline.facts();
  const Graph& graph = facts.graph(outline.graph());
  size_t left = 0;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const TensorRef input{outline.graph(), node.inputs[i]};
    const int32_t source = outline.sourceOf(input.tensor);
    if (!graph.hasTensor(input.tensor) || (source >= 0 && source < card)) continue;
    if (rows.size() >= kMostRows) {
      ++left;
      continue;
    }
    const NodeId inlined = facts.topology(input.graph).producer(input.tensor);
    CardRow row{CardRow::Kind::Constant, operatorOf(node).inputRole(i), {}, input.tensor};
    if (source >= 0) {
      row.text = fmt::format("from #{}, in a cycle", outline.cards()[source].id);
    } else if (inlined != kNoNode && graph.nodes[inlined].code == Op::VarHandle) {
      const std::string name = graph.nodes[inlined].options.as<VarHandleOptions>().sharedName;
      row = {CardRow::Kind::Variable, "variable", shortName(name), input.tensor};
    } else if (inlined != kNoNode) {
      row.text = describeDecodedWeight(outline, input.tensor);
    } else if (graph.tensors[input.tensor].isVariable) {
      row.kind = CardRow::Kind::Variable;
      row.text = "variable " + formatDimensions(facts.shownType(input).shape);
    } else {
      row.text = describeConstant(facts, input);
    }
    rows.push_back(std::move(row));
  }
  if (left > 0) rows.push_back({CardRow::Kind::Detail, fmt::format("and {} more", left)});
}

CardText describeOperator(const Outline& outline, int32_t card, const DiagramStyle& style) {
  const ModelFacts& facts = outline.facts();
  const NodeRef ref{outline.graph(), outline.cards()[card].id};
  const Node& node = facts.node(ref);
  CardText text{shortened(node.code == Op::Custom ? node.customCode : shownName(node), 40, false),
                fmt::format("{}#{}", node.code == Op::Custom ? "custom " : "", ref.node)};
  const std::string_view name = nodeName(facts.graph(ref.graph), node);
  if (style.showsNames && !name.empty())
    text.rows.push_back({CardRow::Kind::Detail, shortName(name)});
  addOperands(outline, card, node, text.rows);
  for (const SubgraphCall& call : subgraphsOf(node)) {
    if (!facts.model().hasGraph(call.graph)) continue;
    text.rows.push_back({CardRow::Kind::Subgraph, call.role,
                         shortName(graphLabel(facts.model(), call.graph)) + " ›",
                         static_cast<int32_t>(call.graph)});
  }
  constexpr std::string_view kActivation = "fused_activation_function";
  for (size_t i = 0; i < node.options.fields().size(); ++i) {
    if (node.options.fields()[i].name == kActivation && node.options.integer(kActivation) != 0)
      text.activation = node.options.text(i);
  }
  if (style.showsOptions) {
    for (const auto& [option, value] : summarizeNode(facts, ref).options) {
      if (option != kActivation && text.rows.size() < 2 * kMostRows)
        text.rows.push_back(
            {CardRow::Kind::Detail, shortened(option, 32, false), shortened(value, 24, false)});
    }
  }
  if (const std::string& problem = facts.types(ref.graph).facts(ref.node).problem;
      !problem.empty()) {
    text.rows.push_back({CardRow::Kind::Problem, "invalid", shortened(problem, 44, false)});
  } else if (!operatorOf(node).canRun()) {
    text.rows.push_back({CardRow::Kind::Detail, "no kernel"});
  }
  return text;
}

}  // namespace

double FontWidths::of(std::string_view text) const {
  double width = 0;
  for (const char character : text) {
    const auto byte = static_cast<uint8_t>(character);
    if (startsCharacter(character))
      width += byte < ascii.size() ? ascii[byte] : byte <= 0xe2 ? narrow : wide;
  }
  return width;
}

Size CardText::size(const DiagramStyle& style) const {
  constexpr double kSpace = 10;
  double width = style.titleFont.of(title) + (note.empty() ? 0 : kSpace + style.rowFont.of(note));
  for (const CardRow& row : rows)
    width = std::max(width, style.rowFont.of(row.label) +
                                (row.text.empty() ? 0 : kSpace + style.rowFont.of(row.text)));
  width = std::max(width, style.rowFont.of(activation));
  const double height = (rows.empty() ? kTitleHeight : rowTop(rows.size()) + kRowMargin) +
                        (activation.empty() ? 0 : kActivationHeight);
  return {std::max(2 * std::ceil(width / 2 + kPadding), 64.0), height};
}

CardText describeCard(const Outline& outline, int32_t card, const DiagramStyle& style) {
  const auto [kind, id, group] = outline.cards()[card];
  if (kind == Card::Kind::Operator) return describeOperator(outline, card, style);
  return {shortName(portLabel(outline.facts().model(), outline.facts().graph(outline.graph()), id)),
          kind == Card::Kind::Input ? "input" : "output"};
}

CardText describeGroup(const Outline& outline, int32_t index) {
  const Group& group = outline.groups()[index];
  int64_t invalid = 0;
  for (int32_t card = group.first; card < group.end; ++card)
    invalid +=
        outline.facts().types(outline.graph()).facts(outline.cards()[card].id).problem.empty() ? 0
                                                                                               : 1;
  CardText text{"+ " + shortName(group.name),
                {},
                {{CardRow::Kind::Detail, plural(group.size(), "operator")}}};
  if (invalid > 0)
    text.rows.push_back({CardRow::Kind::Problem, fmt::format("{} invalid", invalid)});
  return text;
}

std::string describeEdge(const Outline& outline, TensorId tensor) {
  const ModelFacts& facts = outline.facts();
  const TensorType type = facts.shownType({outline.graph(), tensor});
  std::string text = kindOf(type.dtype) == DTypeKind::Handle
                         ? nameOf(type.dtype)
                         : formatDimensions(type.shape) + " " + nameOf(type.dtype);
  const NodeId producer = facts.topology(outline.graph()).producer(tensor);
  if (producer == kNoNode) return text;
  const std::vector<TensorId>& outputs = facts.node({outline.graph(), producer}).outputs;
  if (outputs.size() == 1) return text;
  return fmt::format("[{}] {}", std::ranges::find(outputs, tensor) - outputs.begin(), text);
}

}  // namespace cs
