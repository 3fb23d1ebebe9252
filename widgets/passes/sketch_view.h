#pragma once

#include <QWidget>
#include <string_view>
#include <vector>

namespace cs {

/// A pass's match and its result, as two small graphs with an arrow between them.
class SketchView : public QWidget {
 public:
  SketchView();
  ~SketchView() override;

  /// In the notation of patterns. `after` is empty while it is not known.
  void setSketches(std::string_view before, std::string_view after);
  int heightForWidth(int width) const override;

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  class Sketch;
  struct Arrangement;
  Arrangement arrange(int width) const;

  std::vector<Sketch> sketches_;
};

}  // namespace cs
