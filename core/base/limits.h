#pragma once

#include <cstdint>

/// Input past these is refused. docs/files.md lists them for users.
namespace cs::limits {

constexpr int64_t kOperators = 5'000'000;
constexpr int kRank = 16;
constexpr int kSubgraphNesting = 64;
constexpr int64_t kTensorElements = int64_t{1} << 32;
constexpr int64_t kTensorBytes = int64_t{8} << 30;
constexpr int64_t kPackedFileBytes = int64_t{1} << 30;
constexpr int64_t kFilesInFolder = 2'000'000;
constexpr int64_t kUnpackedArchiveBytes = int64_t{16} << 30;
constexpr int64_t kSourceTextBytes = int64_t{1} << 30;
constexpr int64_t kImagePixels = 250'000'000;
constexpr int64_t kSoundSamples = int64_t{1} << 30;
constexpr int64_t kTokens = int64_t{1} << 16;
constexpr int64_t kDefaultSteps = 10'000'000;

}  // namespace cs::limits
