#include "widgets/panels/outline_model.h"

#include <QGuiApplication>
#include <QPalette>

#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr qsizetype kLongest = 24;

/// Of a path, the end tells it apart.
QString endOf(QString path) {
  // Each round below copies what is left, and a name may be of any length.
  path = path.right(8 * kLongest);
  for (const char joint : {'/', '.'}) {
    while (path.size() > kLongest && !path.section(joint, 1).isEmpty())
      path = path.section(joint, 1);
  }
  return path.size() > kLongest + 4 ? "…" + path.right(kLongest) : path;
}

/// "conv1  ·  CONV_2D #3". The groups above show the start of the name.
QString titleOf(const Graph& graph, NodeId id, std::string_view group) {
  const Node& node = graph.nodes[id];
  std::string_view name = nodeName(graph, node);
  name = name.substr(0, name.find(';'));
  if (const size_t at = name.find(group); !group.empty() && at != std::string_view::npos)
    name.remove_prefix(std::min(at + group.size() + 1, name.size()));
  QString path = toQt(printable(name));
  // Converters end a path with the kind of operator, which says less than the layer before it.
  if (const QString layer = path.section('/', -2, -2);
      !layer.isEmpty() && path.section('/', -2).size() > kLongest)
    path = layer;
  const QString kind = toQt(fmt::format("{} #{}", printable(shownName(node)), id));
  return path.isEmpty() ? kind : endOf(path) + "  ·  " + kind;
}

}  // namespace

void OutlineModel::setOutline(OutlinePtr outline) {
  beginResetModel();
  outline_ = std::move(outline);
  children_.clear();
  if (outline_) {
    const std::vector<Group>& groups = outline_->groups();
    children_.resize(groups.size());
    rows_.resize(cardCount() + groups.size());
    const auto add = [&](int32_t parent, int32_t entry) {
      rows_[entry] = static_cast<int32_t>(children_[parent].size());
      children_[parent].push_back(entry);
    };
    for (int32_t card = 0, group = 1; card < cardCount(); ++card) {
      for (; group < std::ssize(groups) && groups[group].first == card; ++group)
        add(groups[group].parent, cardCount() + group);
      add(outline_->cards()[card].group, card);
    }
  }
  endResetModel();
}

QModelIndex OutlineModel::indexOfCard(int32_t card) const { return indexOfEntry(card); }

QModelIndex OutlineModel::indexOfGroup(int32_t group) const {
  return group == 0 ? QModelIndex() : indexOfEntry(cardCount() + group);
}

int32_t OutlineModel::cardAt(const QModelIndex& index) const {
  return groupAt(index) < 0 ? static_cast<int32_t>(index.internalId()) : -1;
}

int32_t OutlineModel::groupAt(const QModelIndex& index) const {
  return index.isValid() ? std::max(static_cast<int32_t>(index.internalId()) - cardCount(), -1) : 0;
}

QModelIndex OutlineModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent) ? indexOfEntry(children_[groupAt(parent)][row])
                                       : QModelIndex();
}

QModelIndex OutlineModel::parent(const QModelIndex& index) const {
  if (!index.isValid()) return {};
  const int32_t card = cardAt(index);
  return indexOfGroup(card >= 0 ? outline_->cards()[card].group
                                : outline_->groups()[groupAt(index)].parent);
}

int OutlineModel::rowCount(const QModelIndex& parent) const {
  return outline_ && groupAt(parent) >= 0 ? static_cast<int>(children_[groupAt(parent)].size()) : 0;
}

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  if (const int32_t group = groupAt(index); group >= 0) {
    const Group& shown = outline_->groups()[group];
    if (role == Qt::ToolTipRole) return "<p>" + toHtml(shown.path) + "</p>";
    return role == Qt::DisplayRole ? endOf(toQt(shown.name)) + QString("  (%1)").arg(shown.size())
                                   : QVariant();
  }
  const Card& card = outline_->cards()[cardAt(index)];
  const Graph& graph = outline_->facts().graph(outline_->graph());
  const Theme& theme = Theme::of(QGuiApplication::palette());
  const Node* node = card.kind == Card::Kind::Operator ? &graph.nodes[card.id] : nullptr;
  switch (role) {
    case Qt::DisplayRole:
      return node ? titleOf(graph, card.id, outline_->groups()[card.group].path)
                  : toQt(portLabel(outline_->facts().model(), graph, card.id));
    case Qt::ToolTipRole:
      return "<p>" +
             toHtml(node ? printable(nodeName(graph, *node)) : tensorLabel(graph, card.id)) +
             "</p>";
    case Qt::DecorationRole:
      return node ? theme.category(operatorOf(*node).category) : theme.border;
    case Qt::ForegroundRole:
      return node && !outline_->facts().types(outline_->graph()).facts(card.id).problem.empty()
                 ? theme.error
                 : QVariant();
    default: return {};
  }
}

}  // namespace cs
