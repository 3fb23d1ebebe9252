#include "core/diagnose/report/formats.h"

#include "core/base/atomic_file.h"
#include "core/base/file_names.h"
#include "core/base/text.h"

namespace cs {

void saveReport(const Comparison& comparison, const std::string& path) {
  requireExtension(path, {".html", ".htm", ".csv", ".json"});
  const std::string extension = extensionOf(path);
  writeFile(path, extension == ".csv"    ? comparisonAsCsv(comparison, Detail::ByTensor)
                  : extension == ".json" ? comparisonAsJson(comparison, Detail::ByChannel)
                                         : comparisonAsHtml(comparison));
}

}  // namespace cs
