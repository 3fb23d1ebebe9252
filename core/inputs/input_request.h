#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/data/data_set.h"
#include "core/data/image.h"

// What the user asked to run a model on. input_words.h reads it from text.

namespace cs {

enum class ChannelOrder : uint8_t { Rgb, Bgr };

struct ImageOptions {
  ResizeMode resize = ResizeMode::Stretch;
  ChannelOrder channels = ChannelOrder::Rgb;
  /// For pixels from 0 to 255: one number, or one for each channel. Empty ones follow the model.
  std::vector<float> mean{};
  std::vector<float> deviation{};
  Resampling resampling = Resampling::Pillow;
  /// Whether the channel order, the mean and the deviation hold for arrays too.
  bool normalizesArrays = false;

  /// Whether they ask for what can be done to an array too.
  bool changeValues() const {
    return channels != ChannelOrder::Rgb || !mean.empty() || !deviation.empty();
  }
  bool operator==(const ImageOptions&) const = default;
};

struct SoundOptions {
  /// Samples in a second; 0 follows the model's metadata, or else the sound.
  int64_t rate = 0;
  /// Samples from the start of one window to the next; 0 for a whole window.
  int64_t hop = 0;

  bool operator==(const SoundOptions&) const = default;
};

/// Where the values of one input, or of all, come from.
struct InputSource {
  enum class Kind : uint8_t { Path, Random, Constant, Memory };

  /// A file or a folder, whatever its name looks like.
  static InputSource file(std::string path) { return {"", Kind::Path, std::move(path)}; }
  static InputSource arrays(std::vector<StoredArray> arrays) {
    return {"", Kind::Memory, "the arrays", dataSetOf(std::move(arrays))};
  }

  bool hasData() const { return kind == Kind::Path || kind == Kind::Memory; }
  DataSetPtr open() const { return memory ? memory : openDataSet(argument); }

  /// A tensor's name, a signature's name for it, or arr_N for a position. May be empty. With
  /// wildcards, it means each input that fits and that no other source names.
  std::string input{};
  Kind kind = Kind::Random;
  /// The path, the seed or the value.
  std::string argument{};
  DataSetPtr memory{};

  bool operator==(const InputSource&) const = default;
};

/// What an input of a language model gets, in place of what its name says.
struct Wire {
  /// With * and ? as wildcards.
  std::string input;
  /// An output's name or index, or "@tokens", "@positions", "@mask" or "@zeros".
  std::string source;

  bool operator==(const Wire&) const = default;
};

struct GenerationRequest {
  static constexpr std::string_view kNoPrefill = "none";

  /// Without any, those of the text.
  Ints tokens{};
  std::string prompt{};
  /// How many tokens to add.
  int64_t steps = 16;
  /// The path of a SentencePiece model, in place of the bundle's. May be empty, as the next two.
  std::string tokenizer{};
  /// The key of the only prefill to use, or kNoPrefill.
  std::string prefill{};
  /// An output's name or index.
  std::string logits{};
  std::vector<Wire> wires{};

  bool operator==(const GenerationRequest&) const = default;
};

struct InputRequest {
  /// With none, every input is random.
  std::vector<InputSource> sources{};
  ImageOptions image{};
  /// The first axis of the data counts records, and the model keeps its state between them.
  bool isSequence = false;
  /// The first axis counts records also where the model's batch could follow it.
  bool splitsBatch = false;
  SoundOptions sound{};
  /// The path of a model that takes the data, and whose outputs are the inputs. May be empty.
  std::string frontEnd{};

  /// A label for each record, or else the names of the classes.
  std::optional<InputSource> labels{};
  /// Of a table: its title or its index. May be empty.
  std::string labelColumn{};
  std::optional<InputSource> classes{};

  /// If set, it stands in for all the rest.
  std::optional<GenerationRequest> generation{};

  /// They belong to other data.
  void forgetLabels() {
    labels.reset();
    labelColumn.clear();
  }
  /// All the files and folders that it names.
  std::vector<InputSource> files() const;

  bool operator==(const InputRequest&) const = default;
};

}  // namespace cs
