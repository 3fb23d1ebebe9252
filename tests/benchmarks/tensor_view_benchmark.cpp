#include <benchmark/benchmark.h>

#include <QApplication>
#include <QElapsedTimer>
#include <QThread>
#include <ctime>

#include "core/compute/strided.h"
#include "tests/benchmarks/support.h"
#include "tests/support/values.h"
#include "widgets/document.h"
#include "widgets/tensor/picture_view.h"
#include "widgets/tensor/tensor_panel.h"
#include "widgets/theme.h"

// The real tensor panel, offscreen, given a tensor of 100 million elements.

namespace cs::test {
namespace {

Value hugeValue(const TensorType& type) {
  const Value block = noise(type.withShape({1'000'000}), 0);
  Value value = Value::allocate(type);
  fillElements(value.writableBytes(), value.count() / block.count(), block.bytes().data(),
               block.bytes().size());
  return value;
}

double threadMilliseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

/// The time is the wall time until the picture is painted. `stall_ms` is the most CPU time that the
/// GUI thread spent in one go, and `statistics_ms` the wall time until the histogram is there too.
void firstPicture(benchmark::State& state, const TensorType& type, QSize size) {
  startQt();
  const Value value = hugeValue(type);
  double longestStall = 0;
  double untilStatistics = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    Document document;
    TensorPanel panel(document);
    panel.resize(size);
    panel.show();
    QCoreApplication::processEvents();
    auto* picture = panel.findChild<PictureView*>();
    const auto onGuiThread = [&](const auto& work) {
      const double start = threadMilliseconds();
      work();
      longestStall = std::max(longestStall, threadMilliseconds() - start);
    };
    const auto waitFor = [&](const auto& condition) {
      while (!condition()) {
        onGuiThread([] { QCoreApplication::processEvents(); });
        QThread::usleep(500);
      }
    };

    QElapsedTimer timer;
    timer.start();
    onGuiThread([&] { Q_EMIT document.valueShown("huge", value); });
    waitFor([&] {
      const QRect element(picture->rectOf(value.count() / 2 + 505500).center().toPoint(),
                          QSize(1, 1));
      return picture->grab(element).toImage().pixelColor(0, 0) != Theme::of(panel.palette()).canvas;
    });
    state.SetIterationTime(static_cast<double>(timer.nsecsElapsed()) / 1e9);
    waitFor([] { return !LatestJob::isAnyPending(); });
    untilStatistics += static_cast<double>(timer.elapsed());
  }
  state.counters["stall_ms"] = longestStall;
  state.counters["statistics_ms"] = {untilStatistics, benchmark::Counter::kAvgIterations};
}

void configure(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseManualTime()->Iterations(3)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(firstPicture, floatMatrixDocked, f32({10'000, 10'000}), {340, 330})
    ->Apply(configure);
BENCHMARK_CAPTURE(firstPicture, floatMatrixFullScreen, f32({10'000, 10'000}), {1920, 1080})
    ->Apply(configure);
BENCHMARK_CAPTURE(firstPicture, int8MosaicDocked, quantized(DType::Int8, {100, 1000, 1000}, 0.1F),
                  {340, 330})
    ->Apply(configure);
BENCHMARK_CAPTURE(firstPicture, int8MosaicFullScreen,
                  quantized(DType::Int8, {100, 1000, 1000}, 0.1F), {1920, 1080})
    ->Apply(configure);

}  // namespace
}  // namespace cs::test
