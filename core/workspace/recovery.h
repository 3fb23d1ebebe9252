#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "core/ir/model.h"

// Copies of unsaved edits, which outlast a crash or a kill.

namespace cs {

/// What a copy is of.
struct RecoveryNote {
  /// The path that the model or script was opened by, made absolute.
  std::string path;
  /// The titles of the edits, oldest first.
  std::vector<std::string> edits{};
  /// When the copy was made, in seconds since 1970.
  int64_t time = 0;
  /// A script's copy is this text.
  std::optional<std::string> script{};
};

/// A folder for one copy, locked for as long as this object or its process lives. Any thread may
/// use it.
class RecoverySlot {
 public:
  /// A new one inside `root`. Nothing is made on disk until there is something to keep.
  explicit RecoverySlot(const std::string& root);
  ~RecoverySlot();
  RecoverySlot(const RecoverySlot&) = delete;
  RecoverySlot& operator=(const RecoverySlot&) = delete;

  /// Those that hold a copy and that nobody else has locked, newest first.
  static std::vector<std::shared_ptr<RecoverySlot>> findAbandoned(const std::string& root);

  /// Replaces the copy, unless `stop` comes first. The earlier one stays whole until then.
  void keep(const Model& model, const RecoveryNote& note, const std::stop_token& stop = {});
  void keepScript(const std::string& path, const std::string& text,
                  const std::stop_token& stop = {});
  void clear(const std::stop_token& stop = {});

  /// Of an abandoned copy.
  const RecoveryNote& note() const { return note_; }
  /// Whether the file was written after the copy.
  bool isOriginalNewer() const;
  /// The model as it was kept.
  Model load() const;

 private:
  bool lock();
  void makeFolder();

  std::mutex mutex_;
  std::string folder_;
  int descriptor_ = -1;
  RecoveryNote note_;
};

}  // namespace cs
