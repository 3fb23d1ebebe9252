#pragma once

#include <QObject>

#include "core/diagnose/compare/comparison.h"
#include "widgets/latest_job.h"

namespace cs {

class Document;

using ComparisonPtr = std::shared_ptr<const Comparison>;
using ReferencePtr = std::shared_ptr<const Reference>;

/// Compares the document's model with a reference in the background, on its inputs and options.
class ComparisonSource : public QObject {
  Q_OBJECT

 public:
  ComparisonSource(Document& document, QObject* parent);

  void compareWithFile(const std::string& path);
  void compareWithLog(std::string text);
  bool canRepeat() const { return static_cast<bool>(open_); }
  /// Reads the reference anew.
  void repeat();
  void correct(Correction correction);
  bool hasCorrections() const { return !corrections_.empty(); }
  void dropCorrections();
  void askWhatIf(NodeId node);
  void cancel();

  /// Null until one has been read.
  const ReferencePtr& reference() const { return reference_; }
  /// Null unless there is one of the model as it is. It stays while its successor is made.
  const ComparisonPtr& comparison() const { return comparison_; }
  /// Why there is none; may be empty.
  const QString& problem() const { return problem_; }
  bool isBusy() const { return isBusy_; }
  /// Records done, and records in all; both 0 before the first is done.
  std::pair<int64_t, int64_t> progress() const { return {progress_->done, progress_->total}; }

 Q_SIGNALS:
  void changed();
  /// After `changed`. `isFresh` unless it only refines the one before.
  void finished(bool isFresh);

 private:
  struct Counts {
    std::atomic<int64_t> done = 0;
    std::atomic<int64_t> total = 0;
  };

  void use(std::function<Reference(const std::string& signature)> open);
  void start(std::optional<NodeId> whatIf = {});
  void settle(ComparisonPtr comparison, const QString& problem);
  void followInputs();

  Document& document_;
  std::function<Reference(const std::string& signature)> open_;
  ReferencePtr reference_;
  std::vector<Correction> corrections_;
  /// Of the comparison that was started last.
  InputRequest inputs_;
  TrialSetup setup_;
  ModelPtr model_;
  ComparisonPtr comparison_;
  QString problem_;
  bool isBusy_ = false;
  std::shared_ptr<Counts> progress_ = std::make_shared<Counts>();
  LatestJob job_;
};

}  // namespace cs
