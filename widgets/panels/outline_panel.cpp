#include "widgets/panels/outline_panel.h"

#include <QTreeView>

#include "core/base/scoped_value.h"
#include "core/diagram/picking.h"
#include "widgets/document.h"
#include "widgets/graph/diagram_source.h"

namespace cs {

OutlinePanel::OutlinePanel(Document& document, DiagramSource& source)
    : Panel("outline", "Outline"), document_(document), source_(source), tree_(new QTreeView) {
  tree_->setModel(&model_);
  tree_->setHeaderHidden(true);
  tree_->setUniformRowHeights(true);
  tree_->setFrameShape(QFrame::NoFrame);
  tree_->setIconSize({9, 9});
  tree_->setIndentation(14);
  setContent(tree_);
  refreshOn(&document, &Document::selectionChanged);
  connect(&source, &DiagramSource::changed, this, [this] {
    isFoldingStale_ = true;
    invalidate();
  });
  connect(tree_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& chosen) {
            if (!chosen.isEmpty()) select(chosen.first().topLeft());
          });
  connect(tree_, &QTreeView::expanded, this,
          [this](const QModelIndex& index) { fold(index, false); });
  connect(tree_, &QTreeView::collapsed, this,
          [this](const QModelIndex& index) { fold(index, true); });
}

bool OutlinePanel::isCurrent() const {
  return source_.shows(document_.facts(), document_.selection().graph) &&
         model_.outline() == source_.diagram()->outline;
}

void OutlinePanel::refresh() {
  if (!source_.diagram()) return showHint("The operators of the open model are listed here");
  showContent();
  const ScopedValue following(isFollowing_, true);
  if (model_.outline() != source_.diagram()->outline) model_.setOutline(source_.diagram()->outline);
  if (std::exchange(isFoldingStale_, false)) expandAsDrawn();
  if (isCurrent()) showSelection();
}

void OutlinePanel::expandAsDrawn() {
  // The tree cannot lay out tens of thousands of rows in a frame, so most stay shut until needed.
  constexpr int32_t kMostExpanded = 2000;
  const std::vector<Group>& groups = model_.outline()->groups();
  const bool expands = source_.diagram()->items.size() <= kMostExpanded;
  for (int32_t group = 1; group < std::ssize(groups); ++group) {
    const QModelIndex index = model_.indexOfGroup(group);
    if (source_.isFolded(group)) {
      if (tree_->isExpanded(index)) tree_->collapse(index);
    } else if (expands && (groups[group].parent == 0 || tree_->isExpanded(index.parent()))) {
      tree_->expand(index);
    }
  }
}

void OutlinePanel::showSelection() {
  const Outline& outline = *model_.outline();
  const Selection& selection = document_.selection();
  if (selection.nodes.size() > 1 && model_.groupAt(tree_->currentIndex()) > 0) return;
  const int32_t card = selection.nodes.empty() ? outline.sourceOf(selection.tensor)
                                               : outline.cardOf(selection.nodes.back());
  if (card < 0 || (selection.nodes.empty() && outline.cards()[card].kind != Card::Kind::Input)) {
    const int32_t current = model_.cardAt(tree_->currentIndex());
    if (current < 0 || outline.cards()[current].kind != Card::Kind::Output ||
        outline.cards()[current].id != selection.tensor)
      tree_->selectionModel()->clear();
    return;
  }
  const Diagram& diagram = *source_.diagram();
  const int32_t group = diagram.items[diagram.itemOfCard[card]].group;
  tree_->setCurrentIndex(group != 0 ? model_.indexOfGroup(group) : model_.indexOfCard(card));
}

void OutlinePanel::select(const QModelIndex& index) {
  if (isFollowing_ || !isCurrent()) return;
  const Outline& outline = *model_.outline();
  if (const int32_t group = model_.groupAt(index); group > 0) {
    document_.select({outline.graph(), operatorsOf(outline, group)});
    Q_EMIT groupChosen(group);
    return;
  }
  const Card& card = outline.cards()[model_.cardAt(index)];
  document_.reveal(card.kind == Card::Kind::Operator
                       ? Selection::of(NodeRef{outline.graph(), card.id})
                       : Selection::of(TensorRef{outline.graph(), card.id}));
}

void OutlinePanel::fold(const QModelIndex& index, bool isFolded) {
  if (!isFollowing_ && isCurrent()) source_.setFolded(model_.groupAt(index), isFolded);
}

}  // namespace cs
