#include "core/diagnose/report/token_report.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/tokens/token_scores.h"

namespace cs {
namespace {

using Cell = ComparisonTable::Cell;

/// JSON has no infinity.
Json finiteOrNull(std::optional<double> number) {
  return number && std::isfinite(*number) ? Json(*number) : Json();
}

std::optional<double> perplexityOf(const std::optional<PositionScore::Guess>& guess) {
  return guess && guess->surprise ? std::optional(std::exp(*guess->surprise)) : std::nullopt;
}

Cell numberCell(std::optional<double> number) {
  return number ? Cell{fmt::format("{:.4g}", *number), number} : Cell();
}

Json tokenOrNull(int64_t token) { return token < 0 ? Json() : Json(token); }

}  // namespace

Json generationAsJson(const Generation& generation) {
  constexpr std::string_view kEndings[] = {"", "steps", "stop_token", "full_cache", "nan"};
  const LanguageModel& model = generation.model();
  Json turns = Json::array();
  for (const auto& turn : generation.done()) {
    Json candidates = Json::array();
    for (const auto [token, probability] : turn->candidates)
      candidates.push_back(
          {{"token", token}, {"piece", model.pieceOf(token)}, {"probability", probability}});
    turns.push_back({{"signature", turn->stage->signature},
                     {"first", turn->first},
                     {"count", turn->end - turn->first},
                     {"candidates", std::move(candidates)}});
  }
  return {{"prompt", generation.course().prompt},
          {"tokens", Ints(generation.added().begin(), generation.added().end())},
          {"text", model.hasTokenizer() ? Json(model.textOf(generation.tokens())) : Json()},
          {"ending",
           generation.isOver() ? Json(kEndings[static_cast<size_t>(generation.ending())]) : Json()},
          {"turns", std::move(turns)}};
}

std::vector<std::string> summaryOf(const TokenScores& scores) {
  const int64_t added = std::ssize(scores.tokens) - scores.promptSize;
  const std::string subject =
      fmt::format("On a prompt of {}{}", plural(scores.promptSize, "token"),
                  added > 0 ? fmt::format(" and {} that the reference added", added) : "");
  const std::optional<double> perplexity = scores.perplexity();
  if (!scores.hasReference())
    return {fmt::format("{}, the perplexity is {:.4g}.", subject, perplexity.value_or(NAN))};
  std::vector<std::string> sentences{fmt::format(
      "{}, the likeliest token is the reference's at {} of {}, with a mean KL divergence of "
      "{:.3g}{}.",
      subject,
      std::ssize(scores.positions) -
          std::ranges::count_if(scores.positions, &PositionScore::diverges),
      plural(std::ssize(scores.positions), "position"), scores.meanDivergence(),
      perplexity ? fmt::format(" and a perplexity of {:.4g} against {:.4g}", *perplexity,
                               *scores.referencePerplexity())
                 : "")};
  if (const PositionScore* first = scores.firstDivergence()) {
    sentences.push_back(fmt::format("It first diverges after token {}, with {} for {}.",
                                    first->position, scores.model->describe(first->own.token),
                                    scores.model->describe(first->reference->token)));
  }
  return sentences;
}

ComparisonTable positionTable(const TokenScores& scores) {
  static const std::string kDiverges = "The likeliest token is not the reference's";
  ComparisonTable table;
  for (const PositionScore& each : scores.positions) {
    table.rows.push_back({.node = static_cast<NodeId>(each.position),
                          .fault = each.diverges() ? &kDiverges : nullptr});
  }
  const auto add = [&](const char* title, const char* help, bool isNumber, auto cell) {
    table.columns.push_back({title, help, isNumber,
                             [&scores, cell](size_t row) { return cell(scores.positions[row]); }});
  };
  const auto piece = [&scores](int64_t token) {
    return Cell{token < 0 ? "NaN" : scores.model->pieceOf(token)};
  };
  using Score = const PositionScore&;
  add("Position", "Counted from 0", true, [](Score each) {
    return Cell{std::to_string(each.position), static_cast<double>(each.position)};
  });
  add("Token", "What both are given there", false,
      [&scores, piece](Score each) { return piece(scores.tokens[each.position]); });
  add("Next", "The model's likeliest token after it", false,
      [piece](Score each) { return piece(each.own.token); });
  if (scores.hasReference()) {
    add("Reference", "The reference's likeliest token", false,
        [piece](Score each) { return piece(each.reference->token); });
    add("KL", "From the reference's probabilities to the model's, in nats", true,
        [](Score each) { return numberCell(each.divergence); });
    add("Logits dB", "The SQNR of the logits, less their mean", true,
        [](Score each) { return Cell{formatDb(each.db), each.db}; });
  }
  add("Perplexity", "One over the probability of the token that does follow", true,
      [](Score each) { return numberCell(perplexityOf(each.own)); });
  if (scores.hasReference()) {
    add("Reference's", "Its perplexity", true,
        [](Score each) { return numberCell(perplexityOf(each.reference)); });
  }
  return table;
}

Json tokenScoresAsJson(const TokenScores& scores) {
  const bool isPair = scores.hasReference();
  const auto ifPair = [&](double number) { return isPair ? finiteOrNull(number) : Json(); };
  Json positions = Json::array();
  for (const PositionScore& each : scores.positions) {
    positions.push_back({{"position", each.position},
                         {"token", scores.tokens[each.position]},
                         {"top", tokenOrNull(each.own.token)},
                         {"reference_top", tokenOrNull(isPair ? each.reference->token : -1)},
                         {"kl", ifPair(each.divergence)},
                         {"sqnr_db", ifPair(each.db)},
                         {"perplexity", finiteOrNull(perplexityOf(each.own))},
                         {"reference_perplexity", finiteOrNull(perplexityOf(each.reference))}});
  }
  const PositionScore* first = scores.firstDivergence();
  return {{"tokens", scores.tokens},
          {"prompt_size", scores.promptSize},
          {"top1_agreement", ifPair(scores.agreement())},
          {"mean_kl", ifPair(scores.meanDivergence())},
          {"perplexity", finiteOrNull(scores.perplexity())},
          {"reference_perplexity", finiteOrNull(scores.referencePerplexity())},
          {"first_divergence", first ? Json(first->position) : Json()},
          {"positions", std::move(positions)}};
}

}  // namespace cs
