#pragma once

#include "core/diagnose/report/json_text.h"
#include "core/diagnose/report/tables.h"

// Generations and their scores, in words, as tables and as JSON. docs/language-models.md lists the
// keys.

namespace cs {

class Generation;
struct TokenScores;

Json generationAsJson(const Generation& generation);

/// On which tokens, and how the model does. With a reference, also where it first diverges.
std::vector<std::string> summaryOf(const TokenScores& scores);
/// A row for each position, with the position as its node. The scores must outlive it.
ComparisonTable positionTable(const TokenScores& scores);
Json tokenScoresAsJson(const TokenScores& scores);

}  // namespace cs
