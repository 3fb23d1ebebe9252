#pragma once

#include <string>
#include <string_view>

namespace cs::test {

/// A fresh folder, removed with its content at the end of the scope.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::string path_;
};

std::string contentOf(const std::string& path);

}  // namespace cs::test
