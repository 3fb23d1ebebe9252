#pragma once

#include <QWidget>

#include "core/passes/pass.h"

namespace cs {

/// A pass's match and its result, as two small graphs with an arrow between them.
class SketchView : public QWidget {
 public:
  SketchView();
  ~SketchView() override;

  void setPass(const PassDef& pass);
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
