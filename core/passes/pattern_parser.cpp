#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/base/error.h"
#include "core/passes/pattern.h"

namespace cs {
namespace {

class Parser {
 public:
  Parser(std::string_view text, size_t at) : text_(text), at_(at) {}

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

  Term term() {
    if (skip('{')) {
      Term inner = choice();
      expect(skip('}'));
      return inner;
    }
    if (skip('#')) return {.kind = Term::Kind::Constant, .name = word()};
    if (skip('$')) {
      const std::string heading = fmt::format("${}:", word());
      expect(text_.find(heading) != std::string_view::npos);
      return Parser(text_, text_.find(heading) + heading.size()).choice();
    }
    const std::string_view first = word();
    if (skip('=')) {
      Term named = term();
      named.name = first;
      return named;
    }
    if (std::isdigit(first[0])) return number(first);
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
      const auto known = std::ranges::find(opcodeNames(), name, &Enumerator::name);
      call.operators.push_back(known == opcodeNames().end()
                                   ? std::pair(Op::Custom, name)
                                   : std::pair(static_cast<Op>(known->value), std::string_view()));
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
  size_t at_;
};

}  // namespace

Term parsePattern(std::string_view text) {
  Parser parser(text, 0);
  Term pattern = parser.choice();
  parser.expectEnd();
  return pattern;
}

}  // namespace cs
