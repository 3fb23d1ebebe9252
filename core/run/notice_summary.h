#pragma once

#include <map>
#include <string>
#include <vector>

namespace cs {

/// The notices of many records. Those that differ only in their numbers become one line.
class NoticeSummary {
 public:
  void add(const std::vector<std::string>& notices, const std::string& record);
  /// In the order in which they first came.
  std::vector<std::string> lines() const;

 private:
  struct Kind {
    std::string first;
    std::string record;
    int64_t count = 0;
    bool varies = false;
  };

  std::vector<Kind> kinds_;
  std::map<std::string, size_t> byPattern_;
};

}  // namespace cs
