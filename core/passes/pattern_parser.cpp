#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/base/error.h"
#include "core/base/scoped_value.h"
#include "core/passes/operator_text.h"
#include "core/passes/pattern.h"

namespace cs {
namespace {

/// With each $part counted wherever it is used. It bounds the depth of the recursion too.
constexpr int kMostTerms = 3000;

class Parser {
 public:
  Parser(std::string_view text, bool isStrict) : text_(text), isStrict_(isStrict) {}

  Term choice() {
    Term all{.kind = Term::Kind::Choice};
    do all.parts.push_back(term());
    while (skip(';'));
    return all.parts.size() == 1 ? all.parts[0] : all;
  }

  void expectEnd() { expect(skip('$') || at_ == text_.size()); }

 private:
  void expect(bool holds) const {
    require(holds, "the pattern '{}' is malformed at character {}", text_, at_);
  }

  bool skip(char wanted) {
    while (at_ < text_.size() && text_[at_] == ' ') ++at_;
    if (at_ == text_.size() || text_[at_] != wanted) return false;
    ++at_;
    return true;
  }

  std::string_view word() {
    const size_t start = at_;
    at_ = std::min(text_.find_first_of(" ,;=(){}+*!$", at_), text_.size());
    expect(at_ > start);
    return text_.substr(start, at_ - start);
  }

  Term part() {
    const std::string heading = fmt::format("${}:", word());
    expect(text_.find(heading) != std::string_view::npos);
    const ScopedValue elsewhere(at_, text_.find(heading) + heading.size());
    Term definition = choice();
    expectEnd();
    return definition;
  }

  Term term() {
    require(++terms_ <= kMostTerms,
            "the pattern has more than {} terms, or a $part contains itself", kMostTerms);
    if (skip('{')) {
      Term inner = choice();
      expect(skip('}'));
      return inner;
    }
    if (skip('#')) return {.kind = Term::Kind::Constant, .name = word()};
    if (skip('$')) return part();
    const std::string_view first = word();
    if (skip('=')) {
      Term named = term();
      named.name = first;
      return named;
    }
    if (std::isdigit(first[0]) || first[0] == '-' || first[0] == '.') return number(first);
    return std::isupper(first[0]) ? call(first) : Term{.name = first};
  }

  Term number(std::string_view digits) const {
    Term literal{.kind = Term::Kind::Number, .text = digits};
    expect(std::from_chars(digits.begin(), digits.end(), literal.number).ptr == digits.end());
    return literal;
  }

  Term call(std::string_view names) {
    Term call{.kind = Term::Kind::Operator, .text = names};
    for (size_t start = 0; start < names.size() && names != "ANY";) {
      const std::string_view name = names.substr(start, names.find('|', start) - start);
      const bool isBare = !isStrict_ && !name.starts_with("CUSTOM:") &&
                          std::ranges::count(opcodeNames(), name, &Enumerator::name) == 0;
      call.operators.push_back(isBare ? std::pair(Op::Custom, name) : findOpcode(name));
      start += name.size() + 1;
    }
    call.isUnchecked = skip('*');
    call.mayClamp = skip('+');
    call.hasOneReader = skip('!');
    if (!skip('(')) return call;
    do call.parts.push_back(term());
    while (skip(','));
    expect(skip(')'));
    return call;
  }

  std::string_view text_;
  bool isStrict_;
  size_t at_ = 0;
  int terms_ = 0;
};

}  // namespace

Term parsePattern(std::string_view text, bool isStrict) {
  Parser parser(text, isStrict);
  Term pattern = parser.choice();
  parser.expectEnd();
  return pattern;
}

}  // namespace cs
