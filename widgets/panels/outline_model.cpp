#include "widgets/panels/outline_model.h"

#include <QGuiApplication>
#include <QPalette>

#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

/// "conv1  ·  CONV_2D #3". Of a name, the end tells it apart, and the groups above show its start.
std::string titleOf(const Graph& graph, NodeId id, std::string_view group) {
  constexpr size_t kLongest = 22;
  const Node& node = graph.nodes[id];
  std::string_view name = nodeName(graph, node);
  name = name.substr(0, name.find(';'));
  if (const size_t at = name.find(group); !group.empty() && at != std::string_view::npos)
    name.remove_prefix(std::min(at + group.size() + 1, name.size()));
  for (size_t at = 0; name.size() > kLongest && (at = name.find_first_of("/:")) < name.size() - 2;)
    name.remove_prefix(at + 1);
  const std::string kind = fmt::format("{} #{}", printable(shownName(node)), id);
  return name.empty() ? kind : fmt::format("{}  ·  {}", printable(name), kind);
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
    return role == Qt::DisplayRole ? toQt(fmt::format("{}  ({})", shown.name, shown.size()))
                                   : QVariant();
  }
  const Card& card = outline_->cards()[cardAt(index)];
  const Graph& graph = outline_->facts().graph(outline_->graph());
  const Theme& theme = Theme::of(QGuiApplication::palette());
  const Node* node = card.kind == Card::Kind::Operator ? &graph.nodes[card.id] : nullptr;
  switch (role) {
    case Qt::DisplayRole:
      return toQt(node ? titleOf(graph, card.id, outline_->groups()[card.group].path)
                       : portLabel(outline_->facts().model(), graph, card.id));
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
