#include "core/diagnose/report/evaluation_report.h"

#include "core/base/error.h"
#include "core/base/sort_unique.h"
#include "core/base/text.h"
#include "core/data/number_text.h"
#include "core/diagnose/report/token_report.h"
#include "core/inputs/input_images.h"

namespace cs {
namespace {

/// The sums of equal shares differ in their last bits.
constexpr double kSameShare = 1e-12;

double topShare(const Score& score) {
  return static_cast<double>(score.withinTop) / static_cast<double>(score.records);
}

bool hasTop(const Evaluation& evaluation) {
  return evaluation.meaning.form == ResultForm::Classes && evaluation.top > 1 &&
         evaluation.meaning.classCount > evaluation.top;
}

std::string errorsInWords(const ErrorSums& errors) {
  if (errors.nonFinite > 0) return "NaN or infinity on one side only";
  if (errors.isEmpty()) return "no numbers to measure";
  return fmt::format("a mean error of {:.3g} (RMS {:.3g}, at most {:.3g}, SQNR {:.1f} dB)",
                     errors.mean(), errors.rootMeanSquare(), errors.largest, errors.sqnr());
}

/// "an accuracy of 95.8% (top 5: 100.0%)".
std::string scoreInWords(const Evaluation& evaluation, const Evaluation::Side& side) {
  const Score& score = side.score;
  std::vector<std::string> parts;
  if (score.records > 0 && !score.hasClasses()) parts.push_back(errorsInWords(score.errors));
  if (side.accuracy() && score.form == ResultForm::Boxes) {
    parts.push_back(fmt::format("an F1 score of {} (precision {}, recall {}, mean IoU {:.2f})",
                                formatShare(score.accuracy()), formatShare(score.precision()),
                                formatShare(score.recall()), score.meanOverlap()));
  } else if (side.accuracy() && score.form == ResultForm::Mask) {
    parts.push_back(fmt::format("{} of the pixels right (mean IoU {:.2f})",
                                formatShare(score.accuracy()), score.meanOverlap()));
  } else if (side.accuracy()) {
    parts.push_back("an accuracy of " + formatShare(score.accuracy()) +
                    (hasTop(evaluation) ? fmt::format(" (top {}: {})", evaluation.top,
                                                      formatShare(topShare(score)))
                                        : ""));
  }
  if (side.metric) parts.push_back(fmt::format("a metric of {:.4g}", *side.metric));
  return join(parts, ", and ");
}

std::string agreementInWords(const Evaluation& evaluation) {
  const Score& agreement = evaluation.agreement;
  const std::string reference = printable(fileNameOf(evaluation.referenceLabel));
  if (!agreement.hasClasses())
    return fmt::format("Against {}, it has {}.", reference, errorsInWords(agreement.errors));
  if (agreement.confusion.empty())
    return fmt::format("Neither it nor {} finds a box, which proves nothing.", reference);
  const std::string_view things = agreement.form == ResultForm::Boxes  ? "boxes"
                                  : agreement.form == ResultForm::Mask ? "pixels"
                                                                       : "answers";
  return fmt::format("It agrees with {} on {} of the {}; {} changed.", reference,
                     formatShare(agreement.accuracy()), things,
                     evaluation.changed.empty() ? "no record has"
                                                : plural(std::ssize(evaluation.changed), "record"));
}

Json orNull(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

Json scoreAsJson(const Evaluation& evaluation, const Score& score) {
  if (score.records == 0) return nullptr;
  if (score.form == ResultForm::Classes)
    return {{"top_k", evaluation.top}, {"top_k_accuracy", topShare(score)}};
  if (score.form == ResultForm::Mask) return {{"mean_iou", score.meanOverlap()}};
  if (score.form == ResultForm::Boxes)
    return {{"precision", score.precision()},
            {"recall", score.recall()},
            {"mean_iou", score.meanOverlap()}};
  const ErrorSums& errors = score.errors;
  const auto finite = [&](double number) {
    return errors.nonFinite > 0 || errors.isEmpty() ? Json() : Json(number);
  };
  return {{"mae", finite(errors.mean())},
          {"rmse", finite(errors.rootMeanSquare())},
          {"max_error", finite(errors.largest)},
          {"sqnr_db", finite(errors.sqnr())}};
}

Json classesAsJson(const Evaluation& evaluation) {
  Json classes = Json::array();
  for (const Score::OfClass& each : evaluation.own.score.classes()) {
    classes.push_back({{"index", each.index},
                       {"name", evaluation.meaning.nameOfClass(each.index)},
                       {"count", each.count},
                       {"right", each.right},
                       {"mistaken_for", each.mistakenFor < 0 ? Json() : Json(each.mistakenFor)}});
  }
  return classes;
}

/// It has the square of the classes' number, so not for very many.
Json confusionAsJson(const Evaluation& evaluation) {
  constexpr int64_t kMostClasses = 1024;
  const Score& score = evaluation.own.score;
  const Ints present = classesIn(score);
  const int64_t size =
      std::max(evaluation.meaning.classCount, present.empty() ? 0 : present.back() + 1);
  if (present.empty() || size > kMostClasses || score.form == ResultForm::Boxes) return nullptr;
  std::vector<Ints> rows(size, Ints(size));
  for (const auto& [pair, count] : score.confusion) {
    if (std::min(pair.first, pair.second) >= 0) rows[pair.first][pair.second] = count;
  }
  return rows;
}

std::optional<double> agreementOf(const Evaluation& evaluation) {
  return evaluation.agreement.confusion.empty() ? std::nullopt
                                                : std::optional(evaluation.agreement.accuracy());
}

}  // namespace

std::string formatShare(double share) {
  // What is not all must not read as all.
  return fmt::format("{:.1f}%", share < 1 ? std::min(100 * share, 99.9) : 100 * share);
}

std::vector<std::string> summaryOf(const Evaluation& evaluation) {
  if (evaluation.tokens) return summaryOf(*evaluation.tokens);
  const std::string own = scoreInWords(evaluation, evaluation.own);
  const std::string subject = fmt::format(
      "On {}{}", plural(evaluation.records, "record"),
      evaluation.skipped > 0 ? fmt::format(" ({} more could not be read)", evaluation.skipped)
                             : "");
  std::vector<std::string> sentences{own.empty()
                                         ? subject + ", there are no labels to score by."
                                         : fmt::format("{}, the model has {}.", subject, own)};
  if (!evaluation.reference) return sentences;
  if (!own.empty())
    sentences.push_back(
        fmt::format("The reference has {}.", scoreInWords(evaluation, *evaluation.reference)));
  sentences.push_back(agreementInWords(evaluation));
  return sentences;
}

std::string adviceOn(const Evaluation& evaluation) {
  const PreprocessingTry* better = evaluation.betterPreprocessing();
  if (!better) return {};
  return fmt::format("The data may be prepared wrongly: as {}, {} score {} instead of {}.",
                     better->name, plural(evaluation.triedRecords, "record"),
                     formatShare(better->accuracy), formatShare(evaluation.triedAccuracy));
}

std::string flagsFor(const ImageOptions& options) {
  std::vector<std::string> flags;
  if (!options.mean.empty()) flags.push_back("--mean=" + formatChannelNumbers(options.mean));
  if (!options.deviation.empty())
    flags.push_back("--std=" + formatChannelNumbers(options.deviation));
  if (options.channels == ChannelOrder::Bgr) flags.emplace_back("--channels=bgr");
  if (options.normalizesArrays) flags.emplace_back("--normalize");
  return join(flags, " ");
}

Ints classesIn(const Score& score) {
  Ints classes;
  for (const auto& [pair, count] : score.confusion)
    classes.insert(classes.end(), {pair.first, pair.second});
  sortUnique(classes);
  return classes;
}

Json evaluationAsJson(const Evaluation& evaluation) {
  const Evaluation::Side reference = evaluation.reference.value_or(Evaluation::Side());
  Json json{{"form", nameOf(evaluation.meaning.form)},
            {"summary", join(summaryOf(evaluation), " ")},
            {"records", evaluation.records},
            {"labelled", evaluation.own.score.records},
            {"skipped", evaluation.skipped},
            {"accuracy", orNull(evaluation.own.accuracy())},
            {"reference_accuracy", orNull(reference.accuracy())},
            {"agreement", orNull(agreementOf(evaluation))},
            {"changed", evaluation.changed},
            {"metric", orNull(evaluation.own.metric)},
            {"reference_metric", orNull(reference.metric)},
            {"measures", scoreAsJson(evaluation, evaluation.own.score)},
            {"reference_measures", scoreAsJson(evaluation, reference.score)},
            {"classes", evaluation.tokens ? Json::array() : classesAsJson(evaluation)},
            {"confusion", evaluation.tokens ? Json() : confusionAsJson(evaluation)},
            {"noted", Json::array()},
            {"outputs", Json::array()},
            {"preprocessing", Json::array()},
            {"advice", adviceOn(evaluation)},
            {"notices", evaluation.notices},
            {"tokens", evaluation.tokens ? tokenScoresAsJson(*evaluation.tokens) : Json()}};
  for (const NotedRecord& each : evaluation.noted) {
    json["noted"].push_back({{"record", each.index},
                             {"name", each.name},
                             {"wrong", each.isWrong},
                             {"changed", each.isChanged},
                             {"truth", each.truth},
                             {"answer", each.answer},
                             {"reference_answer", each.referenceAnswer}});
  }
  for (const OutputDistance& each : evaluation.distances) {
    Json output{{"name", each.name}, {"sqnr_db", each.errors.sqnr()}};
    for (const auto& [key, number] : each.measures()) output[key] = number;
    json["outputs"].push_back(std::move(output));
  }
  for (const PreprocessingTry& each : evaluation.tries)
    json["preprocessing"].push_back(
        {{"name", each.name}, {"flags", flagsFor(each.options)}, {"accuracy", each.accuracy}});
  return json;
}

Json predictionAsJson(const OutputMeaning& meaning, const Prediction& prediction) {
  Json json{{"form", nameOf(meaning.form)},
            {"classes", Json::array()},
            {"boxes", Json::array()},
            {"keypoints", Json::array()}};
  for (const auto [index, score] : prediction.classes)
    json["classes"].push_back(
        {{"index", index}, {"name", meaning.nameOfClass(index)}, {"score", score}});
  for (const Box& box : prediction.boxes) {
    json["boxes"].push_back({{"index", box.kind},
                             {"name", meaning.nameOfClass(box.kind)},
                             {"score", box.score},
                             {"left", box.left},
                             {"top", box.top},
                             {"right", box.right},
                             {"bottom", box.bottom}});
  }
  for (const auto [x, y, score] : prediction.points)
    json["keypoints"].push_back({{"x", x}, {"y", y}, {"score", score}});
  return json;
}

std::vector<GateResult> applyGates(const Evaluation& evaluation, const Gates& gates) {
  const auto scoreOf = [](const Evaluation::Side& side) {
    return side.metric ? side.metric : side.accuracy();
  };
  const std::optional<double> own = scoreOf(evaluation.own);
  std::vector<GateResult> results;
  if (gates.leastAccuracy) {
    require(own.has_value(),
            "a least accuracy needs labels for classes, boxes or a mask, or else a metric");
    const bool passes = *own >= *gates.leastAccuracy - kSameShare;
    results.push_back(
        {passes, fmt::format("The score, {:.4g}%, {} the {:.4g}% that is asked for.", 100 * *own,
                             passes ? "reaches" : "is below", 100 * *gates.leastAccuracy)});
  }
  if (gates.mostDrop) {
    require(
        evaluation.reference && (own || agreementOf(evaluation)),
        "a largest drop needs a reference that gives classes, boxes or a mask, or else a metric");
    const double drop = own ? *scoreOf(*evaluation.reference) - *own : 1 - *agreementOf(evaluation);
    const bool passes = drop <= *gates.mostDrop + kSameShare;
    results.push_back(
        {passes, fmt::format("The {} of {:.3g} points is {} the {:.3g} that are allowed.",
                             own ? "drop" : "disagreement", 100 * drop,
                             passes ? "within" : "more than", 100 * *gates.mostDrop)});
  }
  return results;
}

double parseShare(std::string_view text, bool isDrop) {
  const bool isPercent = text.ends_with('%');
  const std::optional<double> number =
      parseNumber(text.substr(0, text.size() - (isPercent ? 1 : 0)));
  require(number && *number >= 0 && *number <= 100, "'{}' is not a share such as 0.95 or 95%",
          printable(text));
  return isPercent || *number > 1 || (isDrop && *number == 1) ? *number / 100 : *number;
}

}  // namespace cs
