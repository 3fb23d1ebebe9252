#include "core/base/file_names.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kKnownExtensions[] = {
    ".bin",   ".bmp",  ".c",   ".cc",   ".circle",      ".circlescope", ".cpp",  ".csv",    ".gif",
    ".gz",    ".h",    ".h5",  ".hdf5", ".htm",         ".html",        ".jpeg", ".jpg",    ".json",
    ".keras", ".lite", ".mat", ".npy",  ".npz",         ".onnx",        ".pb",   ".pdf",    ".pkl",
    ".png",   ".pt",   ".py",  ".raw",  ".safetensors", ".svg",         ".task", ".tflite", ".tif",
    ".tiff",  ".tsv",  ".txt", ".wav",  ".webp",        ".xlsx",        ".zip"};

}  // namespace

bool isSameFile(const std::string& one, const std::string& other) {
  std::error_code error;
  if (fs::equivalent(one, other, error)) return true;
  const fs::path place = fs::weakly_canonical(fs::absolute(one, error), error);
  return !place.empty() && place == fs::weakly_canonical(fs::absolute(other, error), error);
}

void requireExtension(const std::string& path, const std::vector<std::string>& extensions) {
  const std::string extension = extensionOf(path);
  if (std::ranges::count(extensions, extension) > 0 ||
      std::ranges::count(kKnownExtensions, extension) == 0)
    return;
  const std::string others = join({extensions.begin(), extensions.end() - 1});
  fail("{}: this cannot be written as {}; the name must end in {}{}", path, extension,
       others.empty() ? "" : others + " or ", extensions.back());
}

}  // namespace cs
