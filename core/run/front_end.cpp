#include "core/run/front_end.h"

#include <mutex>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/format/model_file.h"
#include "core/inputs/inputs.h"
#include "core/ir/convert.h"
#include "core/run/runner.h"

namespace cs {
namespace {

/// How many results of the front end fill the model's input.
int64_t framesFor(const Graph& front, const Graph& graph) {
  require(front.outputs.size() == graph.inputs.size(), "it has {}, and the model takes {}",
          plural(std::ssize(front.outputs), "output"), plural(std::ssize(graph.inputs), "input"));
  if (front.inputs.size() != 1 || front.outputs.size() != 1) return 1;
  const Tensor& made = front.tensors[front.outputs[0]];
  const Tensor& taken = graph.tensors[graph.inputs[0]];
  requireSaneType(made.type);
  requireSaneType(taken.type);
  const int64_t each = made.type.count();
  return each > 0 && !made.hasUnknownDimension() && taken.type.count() % each == 0
             ? std::max<int64_t>(taken.type.count() / each, 1)
             : 1;
}

class Preprocessed final : public Records {
 public:
  Preprocessed(ModelPtr model, EntryPoint entry, InputRequest request)
      : model_(std::move(model)),
        entry_(std::move(entry)),
        path_(request.frontEnd),
        front_(std::make_shared<Model>(loadModel(path_))),
        frontEntry_(withContext(path_, [&] { return entryPoint(*front_); })),
        runner_(front_, 0, {}) {
    const Graph& graph = model_->graphs[entry_.graph];
    frames_ = withContext(path_, [&] { return framesFor(front_->graphs[0], graph); });
    const auto fed = std::make_shared<Model>(*front_);
    if (frames_ > 1) {
      Tensor& span = fed->graphs[0].tensors[frontEntry_.inputs[0].tensor];
      requireSaneType(span.type);
      hop_ = request.sound.hop > 0 ? request.sound.hop : span.type.count();
      span.type.shape = {(frames_ - 1) * hop_ + span.type.count()};
      span.signature.clear();
      requireSaneType(span.type);
      request.sound.hop = frames_ * hop_;
    }
    const auto data = std::make_shared<InputSet>(fed, frontEntry_, std::move(request));
    data->readLabels(graph);
    data_ = data;
    Runner streaming = runner_.stateful();
    for (int64_t i = 0; isSequence() && i < size(); ++i)
      streamed_.push_back(run(streaming, data_->read(i)));
  }

  int64_t size() const override { return data_->size(); }
  bool isCollection() const override { return data_->isCollection(); }
  bool isSequence() const override { return data_->isSequence(); }
  Provenance provenance() const override { return data_->provenance(); }
  ClassNames classNames() const override { return data_->classNames(); }

 private:
  InputRecord load(int64_t index) const override {
    InputRecord record = data_->read(index);
    const std::vector<Value> made = isSequence() ? streamed_[index] : runAfresh(record);
    record.notices.push_back(fmt::format(
        "{} made the input{}", fileNameOf(path_),
        frames_ > 1 ? fmt::format(" from {} windows, one every {} samples", frames_, hop_) : ""));
    record.values.clear();
    record.given.clear();
    for (size_t i = 0; i < made.size(); ++i) {
      const Tensor& input = model_->graphs[entry_.graph].tensors[entry_.inputs[i].tensor];
      const bool isOtherEncoding =
          made[i].type().isQuantized() && !sameEncoding(made[i].type(), input.type);
      withContext(path_,
                  [&] { record.add(isOtherEncoding ? dequantize(made[i]) : made[i], input); });
    }
    record.origins.resize(made.size());
    for (InputRecord::Origin& origin : record.origins) origin.source.input.clear();
    return record;
  }

  std::vector<Value> runAfresh(const InputRecord& record) const {
    const std::scoped_lock lock(mutex_);
    Runner fresh = runner_.stateful();
    return run(fresh, record);
  }

  std::vector<Value> run(Runner& runner, const InputRecord& record) const {
    return withContext(path_, [&] {
      if (frames_ == 1) return runner.run(record.values);
      const TensorType& window = front_->graphs[0].tensors[frontEntry_.inputs[0].tensor].type;
      const int64_t size = elementSize(window.dtype);
      std::vector<Value> frames;
      for (int64_t frame = 0; frame < frames_; ++frame) {
        const Bytes part =
            record.values[0].bytes().slice(frame * hop_ * size, window.count() * size);
        frames.push_back(runner.run({Value(window, part)})[0]);
      }
      const Value all = stack(frames);
      return std::vector{all.reshaped({all.count()})};
    });
  }

  ModelPtr model_;
  EntryPoint entry_;
  std::string path_;
  ModelPtr front_;
  EntryPoint frontEntry_;
  /// It never runs itself. Its copies share its kernels, which the mutex guards.
  Runner runner_;
  mutable std::mutex mutex_;
  int64_t frames_ = 1;
  int64_t hop_ = 0;
  RecordsPtr data_;
  /// By record of a sequence.
  std::vector<std::vector<Value>> streamed_;
};

}  // namespace

RecordsPtr openThroughFrontEnd(const ModelPtr& model, const EntryPoint& entry,
                               const InputRequest& request) {
  return std::make_shared<Preprocessed>(model, entry, request);
}

}  // namespace cs
