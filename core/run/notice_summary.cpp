#include "core/run/notice_summary.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {
namespace {

/// The digits in the name of its subject stay.
std::string patternOf(const std::string& notice) {
  const size_t named = notice.find(": ");
  std::string pattern = notice.substr(0, named == std::string::npos ? 0 : named);
  for (const char c : std::string_view(notice).substr(pattern.size())) {
    if ((c < '0' || c > '9') && c != '.') pattern += c;
  }
  return pattern;
}

}  // namespace

void NoticeSummary::add(const std::vector<std::string>& notices, const std::string& record) {
  for (const std::string& notice : notices) {
    const auto [found, isNew] = byPattern_.try_emplace(patternOf(notice), kinds_.size());
    if (isNew) kinds_.push_back({notice, record});
    Kind& kind = kinds_[found->second];
    ++kind.count;
    kind.varies |= notice != kind.first;
  }
}

std::vector<std::string> NoticeSummary::lines() const {
  std::vector<std::string> lines;
  for (const Kind& kind : kinds_) {
    lines.push_back(kind.varies ? fmt::format("{} in {}, and likewise in {}", kind.first,
                                              printable(kind.record),
                                              plural(kind.count - 1, "other record"))
                                : kind.first);
  }
  return lines;
}

}  // namespace cs
