#include "widgets/compare/comparison_source.h"

#include "widgets/document.h"
#include "widgets/text.h"

namespace cs {

ComparisonSource::ComparisonSource(Document& document, QObject* parent)
    : QObject(parent), document_(document) {
  connect(&document, &Document::modelChanged, this, &ComparisonSource::followInputs);
  connect(&document, &Document::inputsChanged, this, &ComparisonSource::followInputs);
  connect(&document, &Document::optionsChanged, this, [this] {
    const bool roundsOtherwise = document_.state().options.rounding != setup_.options.rounding;
    if (reference_ && (comparison_ || isBusy_) && roundsOtherwise) start();
  });
}

void ComparisonSource::followInputs() {
  const SessionState& state = document_.state();
  const bool isSameGraph = state.facts() && state.facts()->sharedModel() == model_ &&
                           state.signature == setup_.signature;
  if (isSameGraph && state.inputs.request == inputs_ &&
      setup_.record.value_or(state.inputs.record) == state.inputs.record) {
    return;
  }
  if (!isSameGraph) {
    corrections_.clear();
    reference_ = nullptr;
    model_ = nullptr;
  }
  settle(nullptr, {});
}

void ComparisonSource::compareWithFile(const std::string& path) {
  use([path](const std::string& signature) { return openReference(path, signature); });
}

void ComparisonSource::compareWithLog(std::string text) {
  use([text = std::move(text)](const std::string&) {
    return referenceInLog(text, "the pasted log");
  });
}

void ComparisonSource::use(std::function<Reference(const std::string&)> open) {
  open_ = std::move(open);
  corrections_.clear();
  repeat();
}

void ComparisonSource::repeat() {
  const ReferencePtr before = std::exchange(reference_, nullptr);
  comparison_ = nullptr;
  problem_.clear();
  isBusy_ = true;
  progress_ = std::make_shared<Counts>();
  job_.start(
      [open = open_, signature = document_.state().signature](const std::stop_token&) {
        return std::make_shared<const Reference>(open(signature));
      },
      [this, before](ReferencePtr reference) {
        const auto name = &ReferenceTensor::name;
        if (!before || !std::ranges::equal(before->tensors, reference->tensors, {}, name, name))
          corrections_.clear();
        reference_ = std::move(reference);
        start();
      },
      [this](const QString& message) { settle(nullptr, message); });
  Q_EMIT changed();
}

void ComparisonSource::correct(Correction correction) {
  corrections_.push_back(correction);
  start();
}

void ComparisonSource::dropCorrections() {
  corrections_.clear();
  if (reference_) start();
}

void ComparisonSource::askWhatIf(NodeId node) { start(node); }

void ComparisonSource::cancel() { settle(comparison_, "The comparison was cancelled."); }

void ComparisonSource::start(std::optional<NodeId> whatIf) {
  const SessionState& state = document_.state();
  model_ = state.facts()->sharedModel();
  inputs_ = state.inputs.request;
  setup_ = {.records = state.inputs.set, .signature = state.signature, .options = state.options};
  const CompareRequest request{fileNameOf(state.path), corrections_, whatIf};
  // A dump holds one run.
  if (!reference_->model) setup_.record = state.inputs.record;
  isBusy_ = true;
  progress_ = std::make_shared<Counts>();
  job_.start(
      [model = model_, reference = reference_, given = setup_, request, inputs = inputs_,
       counts = progress_](const std::stop_token& stop) {
        TrialSetup setup = given;
        if (!setup.records)
          setup.records = openRecords(model, entryPoint(*model, setup.signature), inputs);
        setup.stop = stop;
        setup.progress = [&](int64_t done, int64_t total) {
          counts->total = total;
          counts->done = done;
        };
        Reference named = *reference;
        named.label = fileNameOf(named.label);
        return std::make_shared<const Comparison>(compare(model, std::move(named), setup, request));
      },
      [this](ComparisonPtr comparison) {
        const bool isFresh = !comparison_;
        settle(std::move(comparison), {});
        Q_EMIT finished(isFresh);
      },
      [this](const QString& message) { settle(nullptr, message); });
  Q_EMIT changed();
}

void ComparisonSource::settle(ComparisonPtr comparison, const QString& problem) {
  job_.cancel();
  comparison_ = std::move(comparison);
  problem_ = problem;
  isBusy_ = false;
  Q_EMIT changed();
}

}  // namespace cs
