#include "widgets/graph/diagram_source.h"

#include "widgets/graph/scene.h"

namespace cs {

DiagramSource::DiagramSource() : style_(makeDiagramStyle()) {}

void DiagramSource::show(FactsPtr facts, int32_t graph, bool isAnotherModel) {
  if (facts == facts_ && graph == graph_) return;
  if (isAnotherModel && facts_) {
    foldings_.clear();
    presetFolding_.reset();
  }
  isAnotherModel_ = isAnotherModel_ || isAnotherModel;
  facts_ = std::move(facts);
  graph_ = graph;
  draw();
}

bool DiagramSource::shows(const FactsPtr& facts, int32_t graph) const {
  return diagram_ && diagram_->outline->sharedFacts() == facts &&
         diagram_->outline->graph() == graph;
}

void DiagramSource::setStyle(const DiagramStyle& style) {
  style_ = style;
  draw();
}

bool DiagramSource::isFolded(int32_t group) const {
  const auto folding = foldings_.find(diagram_->outline->graph());
  return folding != foldings_.end() && folding->second.isFolded(diagram_->outline->groups()[group]);
}

void DiagramSource::setFolded(int32_t group, bool isFolded) {
  if (!shows(facts_, graph_) || isFolded == this->isFolded(group)) return;
  foldings_.at(graph_).set(diagram_->outline->groups()[group], isFolded);
  draw(group);
}

void DiagramSource::setAllFolded(bool isFolded) {
  presetFolding_ = Folding::all(isFolded);
  for (auto& [graph, folding] : foldings_) folding = *presetFolding_;
  draw();
}

bool DiagramSource::uncover(int32_t card) {
  if (!shows(facts_, graph_) || !foldings_.at(graph_).uncover(*diagram_->outline, card))
    return false;
  draw();
  return true;
}

void DiagramSource::draw(int32_t toggledGroup) {
  if (!facts_) return;
  const auto known = foldings_.find(graph_);
  isPending_ = true;
  job_.start(
      [facts = facts_, graph = graph_, style = style_,
       known = shows(facts_, graph_) ? diagram_->outline : nullptr,
       chosen =
           known == foldings_.end() ? presetFolding_ : known->second](const std::stop_token& stop) {
        const OutlinePtr outline = known ? known : std::make_shared<Outline>(facts, graph);
        const Folding folding = chosen ? *chosen : Folding::initial(*outline);
        return std::pair(drawDiagram(outline, folding, style, stop), folding);
      },
      [this, toggledGroup](std::pair<DiagramPtr, Folding> drawn) {
        isPending_ = false;
        foldings_.emplace(graph_, std::move(drawn.second));
        const DiagramPtr previous = std::exchange(diagram_, std::move(drawn.first));
        Q_EMIT changed(std::exchange(isAnotherModel_, false) ? nullptr : previous, toggledGroup);
      },
      [this](const QString& message) {
        isPending_ = false;
        Q_EMIT failed(message);
      });
}

}  // namespace cs
