#pragma once

#include <QAbstractScrollArea>

#include "core/diagram/picking.h"
#include "widgets/graph/diagram_source.h"
#include "widgets/graph/overlays.h"

namespace cs {

/// Shows a graph: pans, zooms, folds and reports what is clicked. It knows no document.
class GraphView : public QAbstractScrollArea {
  Q_OBJECT

 public:
  GraphView();

  DiagramSource& source() { return source_; }
  const DiagramSource& source() const { return source_; }

  const Marks& marks() const { return marks_; }
  /// For the diagram that the source has now. A diagram of another model or graph clears them.
  void setMarks(Marks marks);

  const Camera& camera() const { return camera_; }
  void moveCamera(Point centre, double zoom);
  void zoomBy(double factor);
  void fit();
  /// Opens the groups around the card and scrolls to it.
  void reveal(int32_t card);
  /// Scrolls to where it starts, unless it is inside a folded one.
  void revealGroup(int32_t group);
  void setMinimapShown(bool isShown);

 Q_SIGNALS:
  /// The source's diagram is on screen, and may need marks.
  void diagramChanged();
  void cameraMoved();
  void clicked(const cs::Pick& pick, Qt::KeyboardModifiers modifiers);
  void doubleClicked(const cs::Pick& pick);
  void menuRequested(const cs::Pick& pick, const QPoint& globalPosition);
  /// By dragging with Shift.
  void operatorsEnclosed(const std::vector<cs::NodeId>& nodes);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void scrollContentsBy(int dx, int dy) override;
  // graph_view_input.cpp
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  struct Drag {
    enum class Kind : uint8_t { Click, Pan, Enclose, Minimap };
    Kind kind;
    QPointF start;
    QPointF last;
    /// As it was when pressed, since it scrolls with the view.
    Minimap minimap;
  };

  void showDiagram(const DiagramPtr& previous, int32_t toggledGroup);
  void zoomAt(QPointF position, double factor);
  void panBy(QPointF pixels);
  Pick pickAt(QPointF position) const;
  QScrollBar* scrollBarAlongFlow() const;
  void updateScrollBar();

  DiagramSource source_;
  Marks marks_;
  Legend legend_;
  Camera camera_;
  /// Of the graphs that were shown before.
  std::map<int32_t, Camera> cameras_;
  /// Until the user moves, a change of size frames the graph anew.
  bool isAsOpened_ = true;
  std::optional<int32_t> cardToReveal_;
  std::optional<Drag> drag_;
  bool showsMinimap_ = true;
  bool isUpdatingScrollBar_ = false;
};

}  // namespace cs
