#include <benchmark/benchmark.h>

#include <QAction>
#include <QApplication>
#include <QElapsedTimer>
#include <cmath>
#include <filesystem>

#include "app/window/main_window.h"
#include "core/analysis/search.h"
#include "core/format/model_file.h"
#include "tests/benchmarks/support.h"
#include "tests/support/sample_models.h"
#include "tests/support/temp_folder.h"
#include "widgets/graph/graph_page.h"

// The real window, offscreen, with every group unfolded.

namespace cs::test {
namespace {

ModelPtr transformerOf(int64_t operators) { return makeTransformer((operators + 31) / 32); }

double millisecondsOf(const auto& action) {
  QElapsedTimer timer;
  timer.start();
  action();
  return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

void openToScreenshot(benchmark::State& state) {
  startQt();
  const TempFolder folder;
  saveModel(*transformerOf(state.range(0)), folder / "model.tflite");
  for ([[maybe_unused]] const auto iteration : state)
    state.counters["peak_MB"] = peakMegabytesOf(
        {folder / "model.tflite", "--unfold", "--screenshot", folder / "window.png"});
}
BENCHMARK(openToScreenshot)
    ->Arg(1'000)
    ->Arg(10'000)
    ->Arg(100'000)
    ->Iterations(5)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

class OpenWindow {
 public:
  explicit OpenWindow(const ModelPtr& model) {
    view().source().setAllFolded(false);
    window_.show();
    window_.document().post([model](Session& session) { session.open(model); });
    settle();
  }

  GraphView& view() { return window_.graph().view(); }
  Document& document() { return window_.document(); }
  void trigger(const QString& action) { window_.findChild<QAction*>(action)->trigger(); }

  void resizeViewTo(QSize size) {
    window_.resize(window_.size() + size - view().viewport()->size());
    settle();
  }

  /// Until every panel has computed and painted what it was going to.
  void settle() {
    for (int idleRounds = 0; idleRounds < 3;) {
      QApplication::processEvents();
      idleRounds = document().isIdle() && !LatestJob::isAnyPending() ? idleRounds + 1 : 0;
    }
  }

 private:
  MainWindow window_{QString()};
};

/// Sweeps from four times full size out to the whole graph. At each zoom it pans for ten frames, of
/// which the first also zooms. The counters are over the zooms' means, and over all frames.
void panAndZoom(benchmark::State& state, ModelPtr (*make)(int64_t)) {
  startQt();
  OpenWindow window(make(state.range(0)));
  window.resizeViewTo({1600, 1000});
  GraphView& view = window.view();
  const Rect bounds = view.source().diagram()->bounds;
  const double steps = std::log(view.camera().zoomToFit(bounds, 0) / 4) / std::log(0.8);
  constexpr int kFrames = 10;
  double slowestZoom = 0;
  double slowestFrame = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    for (int step = 0; step <= steps + 1; ++step) {
      const double zoom = 4 * std::pow(0.8, step);
      double total = 0;
      for (int frame = 0; frame < kFrames; ++frame) {
        const double time = millisecondsOf([&] {
          view.moveCamera({0, bounds.height / 2 + frame * 70 / zoom}, zoom);
          view.viewport()->repaint();
        });
        total += time;
        slowestFrame = std::max(slowestFrame, time);
      }
      slowestZoom = std::max(slowestZoom, total / kFrames);
    }
  }
  state.counters["slowest_zoom_ms"] = slowestZoom;
  state.counters["slowest_frame_ms"] = slowestFrame;
}
BENCHMARK_CAPTURE(panAndZoom, deep, transformerOf)
    ->Arg(100'000)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(panAndZoom, wide, makeFan)
    ->Arg(1'000)
    ->Arg(10'000)
    ->Arg(100'000)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);

void renderSvg(benchmark::State& state) {
  startQt();
  const TempFolder folder;
  saveModel(*transformerOf(state.range(0)), folder / "model.tflite");
  for ([[maybe_unused]] const auto iteration : state)
    state.counters["peak_MB"] = peakMegabytesOf(
        {"render", folder / "model.tflite", "--groups", "unfolded", "-o", folder / "graph.svg"});
  state.counters["file_MB"] =
      static_cast<double>(std::filesystem::file_size(folder / "graph.svg")) / 1e6;
}
BENCHMARK(renderSvg)->Arg(100'000)->Iterations(1)->UseRealTime()->Unit(benchmark::kMillisecond);

void searchLargest(benchmark::State& state, std::string_view query) {
  static const ModelFacts facts(transformerOf(100'000));
  for ([[maybe_unused]] const auto iteration : state)
    state.counters["matches"] =
        static_cast<double>(operatorsShowing(facts, search(facts, query)).size());
}
BENCHMARK_CAPTURE(searchLargest, name, "attn/q")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(searchLargest, expression, "/block\\d*7/.*(gelu|fc2)$/")
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(searchLargest, shape, "1x?x4x4")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(searchLargest, chain, "TRANSPOSE > RESHAPE")->Unit(benchmark::kMillisecond);

/// From the action to a window in which every panel has been painted. The kernels take
/// microseconds.
void stepInWindow(benchmark::State& state) {
  startQt();
  OpenWindow window(transformerOf(state.range(0)));
  const auto step = [&] {
    window.trigger("Step Over");
    window.settle();
  };
  step();
  for ([[maybe_unused]] const auto iteration : state) step();
  require(window.document().state().run.position == state.iterations() + 1, "a step was lost");
}
BENCHMARK(stepInWindow)
    ->Arg(1'000)
    ->Arg(100'000)
    ->Iterations(200)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace cs::test
