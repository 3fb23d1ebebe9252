#include <QGuiApplication>
#include <QLoggingCategory>

#include "app/commands/commands.h"
#include "app/commands/qt_arguments.h"
#include "core/base/error.h"
#include "core/format/model_file.h"
#include "widgets/graph/export.h"

namespace cs {
namespace {

class Render : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("render model.tflite -o graph.svg --direction right");
    arguments.required("MODEL", path_, "The model");
    arguments.required("-o,--output", "OUT", output_,
                       "The picture; .png, .svg or .pdf picks the format");
    arguments.choice("--direction", direction_, {"down", "right"},
                     "Where the data flows (default down)");
    arguments.choice("--theme", theme_, {"light", "dark"}, "The colours (default light)");
    arguments.choice("--groups", groups_, {"folded", "unfolded"},
                     "How groups of operators are drawn (default folded in a large graph)");
    arguments.flag("--names", showsNames_, "Show the operators' names");
    arguments.flag("--options", showsOptions_, "Show the operators' options");
    arguments.index("--subgraph", graph_, "Draw this subgraph (default 0)");
  }

  FileUses files() const override {
    return {.model = path_, .outputs = {{output_, {".png", ".svg", ".pdf"}}}};
  }

  int run() override {
    const auto facts = std::make_shared<ModelFacts>(std::make_shared<Model>(loadModel(path_)));
    require(facts->model().hasGraph(graph_), "{}: it has no subgraph {}", path_, graph_);
    // Fonts need an application, but no display.
    qputenv("QT_QPA_PLATFORM", "offscreen");
    QLoggingCategory::setFilterRules("*.warning=false");
    QtArguments words;
    const QGuiApplication application(words.count, &words.first);

    DiagramStyle style = makeDiagramStyle();
    style.flow = direction_ == "right" ? Flow::Right : Flow::Down;
    style.showsNames = showsNames_;
    style.showsOptions = showsOptions_;
    const auto outline = std::make_shared<Outline>(facts, graph_);
    const Folding folding =
        groups_.empty() ? Folding::initial(*outline) : Folding::all(groups_ == "folded");
    exportDiagram(*drawDiagram(outline, folding, style), {},
                  theme_ == "dark" ? Theme::dark() : Theme::light(), output_);
    return 0;
  }

 private:
  std::string path_;
  std::string output_;
  std::string direction_;
  std::string theme_;
  std::string groups_;
  int64_t graph_ = 0;
  bool showsNames_ = false;
  bool showsOptions_ = false;
};

}  // namespace

Subcommand renderCommand() {
  return {"render", "Draw a model's graph", std::make_unique<Render>()};
}

}  // namespace cs
