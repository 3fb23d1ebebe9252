#include "core/inputs/inputs.h"

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "core/base/function_ref.h"
#include "core/base/text.h"
#include "core/compute/real_reader.h"
#include "core/data/list_file.h"
#include "core/inputs/input_sounds.h"
#include "core/inputs/input_words.h"
#include "core/ir/constant.h"

namespace cs {
namespace {

using Kind = InputSource::Kind;

/// The first input that is `free` and that the name means. Any fits an empty name.
int64_t findFreeInput(const Graph& graph, const EntryPoint& entry, const std::string& name,
                      FunctionRef<bool(int64_t)> free) {
  for (int spelling = 0; spelling < 3; ++spelling) {
    for (int64_t i = 0; i < std::ssize(entry.inputs); ++i) {
      const EntryPoint::Port& port = entry.inputs[i];
      const std::string own = spelling == 0   ? graph.tensors[port.tensor].name
                              : spelling == 1 ? port.alias
                                              : fmt::format("arr_{}", i);
      if ((name.empty() || name == own) && free(i)) return i;
    }
  }
  return -1;
}

bool hasWildcards(const Graph& graph, const EntryPoint& entry, const InputSource& source) {
  return source.input.find_first_of("*?") != std::string::npos &&
         findFreeInput(graph, entry, source.input, [](int64_t) { return true; }) < 0;
}

bool fitsWildcards(const Graph& graph, const EntryPoint::Port& port, const std::string& pattern) {
  return matchesWildcards(graph.tensors[port.tensor].name, pattern) ||
         (!port.alias.empty() && matchesWildcards(port.alias, pattern));
}

[[noreturn]] void rejectName(const Graph& graph, const EntryPoint& entry, const std::string& name) {
  std::vector<std::string> names;
  for (const EntryPoint::Port& port : entry.inputs)
    names.push_back(port.alias.empty() ? tensorLabel(graph, port.tensor) : printable(port.alias));
  fail("no input is left for {}; the model's inputs are {}",
       name.empty() ? "it" : "'" + printable(name) + "'", names.empty() ? "none" : join(names));
}

/// Inputs with the same seed still differ.
uint64_t seedFor(const std::string& text, size_t input) {
  uint32_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  require(text.empty() || (error == std::errc() && end == text.data() + text.size()),
          "the seed '{}' is not a whole number from 0 to {}", printable(text), UINT32_MAX);
  return (uint64_t{seed} << 32) + input;
}

/// Whether the first axis of an array counts records.
bool isStackFor(const Shape& shape, const Tensor& tensor, bool splitsBatch) {
  const bool isBatch =
      splitsBatch && shape[0] > 1 && tensor.type.rank() > 1 && tensor.shapeWithUnknowns()[0] < 0;
  const std::optional<Shape> whole = fittedShape(shape, tensor);
  return (!whole || (isBatch && (*whole)[0] == shape[0])) &&
         fittedShape(subShape(shape, 1, std::ssize(shape)), tensor);
}

}  // namespace

InputSet::InputSet(ModelPtr model, EntryPoint entry, InputRequest request)
    : model_(std::move(model)), entry_(std::move(entry)), request_(std::move(request)) {
  for (const InputSource& given : request_.sources) sources_.push_back({given});
  // Sources that name their input choose first, those with wildcards later, and "*" last.
  std::ranges::stable_sort(sources_, {}, [&](const Source& each) {
    if (!hasWildcards(model_->graphs[entry_.graph], entry_, each.given))
      return each.given.input.empty() ? 1 : 0;
    return each.given.input == "*" ? 3 : 2;
  });
  std::optional<StoredArray> labels;
  for (Source& source : sources_) {
    if (source.given.hasData()) withContext(source.given.argument, [&] { open(source, labels); });
  }
  nameOf_ = [](int64_t index) { return fmt::format("record {}", index); };
  if (const DataSet* named = namingSource()) {
    nameOf_ = [named](int64_t index) { return named->nameOf(index); };
    std::vector<std::string> words;
    for (int64_t i = 0; i < size_; ++i) words.push_back(named->labelOf(i));
    truths_ = Truths(words);
    classes_.areFolders = true;
  } else {
    request_.splitsBatch |= labels.has_value();
    InputRecord unused;
    bindings_ = bind(0, unused);
    for (size_t i = 0; i < bindings_->size(); ++i) {
      Binding& binding = (*bindings_)[i];
      withContext(binding.context, [&] { split(binding, entry_.inputs[i].tensor); });
    }
    isCollection_ |= request_.isSequence;
  }
  if (labels && !request_.labels)
    truths_ = withContext(fmt::format("the array '{}'", printable(labels->name)),
                          [&] { return Truths(*labels, size_); });
  classes_.inLabels = truths_.words();
}

void InputSet::open(Source& source, std::optional<StoredArray>& labels) {
  DataSetPtr data = source.given.open();
  const Graph& graph = model_->graphs[entry_.graph];
  const bool takesText = std::ranges::any_of(entry_.inputs, [&](const EntryPoint::Port& port) {
    return graph.tensors[port.tensor].type.dtype == DType::String;
  });
  std::vector<std::string> notices = data->notices();
  if (!data->isCollection()) source.items = itemsOf(data->arrays(), labels, notices);
  if (!data->isCollection() && source.items.empty()) {
    for (const Datum& datum : data->read(0)) {
      const DataSetPtr list = datum.form == Datum::Form::Text && !takesText
                                  ? openListFile(source.given.argument, datum.value.bytes().text())
                                  : nullptr;
      list ? void(data = list) : source.items.push_back({datum});
    }
  }
  for (const std::string& notice : notices)
    notices_.push_back(fmt::format("{}: {}", source.given.argument, notice));
  if (!data->isCollection()) return;
  require(data->size() == 1 || size_ == 1 || data->size() == size_,
          "it has {} records, where another input has {}", data->size(), size_);
  size_ = std::max(size_, data->size());
  isCollection_ = true;
  source.collection = std::move(data);
}

std::vector<InputSet::Item> InputSet::itemsOf(std::vector<StoredArray> arrays,
                                              std::optional<StoredArray>& labels,
                                              std::vector<std::string>& notices) const {
  const auto namesInput = [&](const std::string& name) {
    return findFreeInput(model_->graphs[entry_.graph], entry_, name,
                         [](int64_t) { return true; }) >= 0;
  };
  if (auto found = takeLabels(arrays, entry_.inputs.size(), namesInput, notices)) labels = found;
  std::vector<Item> items;
  for (const StoredArray& array : arrays)
    items.push_back({{array.name, Datum::Form::Array, {}}, array});
  return items;
}

const DataSet* InputSet::namingSource() const {
  const auto found = std::ranges::find_if(sources_, [&](const Source& source) {
    return source.collection && source.collection->size() == size_;
  });
  return found == sources_.end() ? nullptr : found->collection.get();
}

std::vector<InputSet::Binding> InputSet::bind(int64_t index, InputRecord& record) const {
  const Graph& graph = model_->graphs[entry_.graph];
  std::vector<Binding> bindings(entry_.inputs.size());
  const auto isFree = [&](int64_t input) { return !bindings[input].source; };
  const auto claim = [&](const std::string& name, bool mayTakeTheOnlyInput) {
    const int64_t input = findFreeInput(graph, entry_, name, isFree);
    if (input < 0 && mayTakeTheOnlyInput && bindings.size() == 1 && isFree(0)) return int64_t{0};
    if (input < 0) rejectName(graph, entry_, name);
    return input;
  };
  const auto itemsIn = [&](const std::vector<Datum>& data) {
    std::vector<Item> items;
    std::vector<StoredArray> arrays;
    for (const Datum& datum : data) {
      items.push_back({datum});
      if (datum.form == Datum::Form::Array)
        arrays.push_back(StoredArray::held(datum.name, datum.value));
    }
    if (arrays.size() < data.size()) return items;
    std::optional<StoredArray> label;
    items = itemsOf(std::move(arrays), label, record.notices);
    if (label) record.label = label->whole();
    return items;
  };

  for (size_t place = 0; place < sources_.size(); ++place) {
    const InputSource& given = sources_[place].given;
    const DataSetPtr& collection = sources_[place].collection;
    const int64_t own = collection && collection->size() > 1 ? index : 0;
    std::string context = given.hasData() ? given.argument : spell(given);
    if (collection) context += ": " + printable(collection->nameOf(own));
    withContext(context, [&] {
      const std::vector<Item> items = collection        ? itemsIn(collection->read(own))
                                      : given.hasData() ? sources_[place].items
                                                        : std::vector<Item>(1);
      if (given.input.empty()) {
        for (const Item& item : items)
          bindings[claim(item.datum.name, items.size() == 1)] = {place, item, context};
        return;
      }
      const auto give = [&](int64_t input, const std::string& name) {
        const auto meant = std::ranges::find_if(items, [&](const Item& item) {
          return items.size() == 1 || findFreeInput(graph, entry_, item.datum.name,
                                                    [&](int64_t i) { return i == input; }) >= 0;
        });
        require(meant != items.end(), "none of its {} arrays is named '{}' or arr_{}", items.size(),
                printable(name), input);
        bindings[input] = {place, *meant, context};
      };
      if (!hasWildcards(graph, entry_, given)) return give(claim(given.input, false), given.input);
      const auto fits = [&](const EntryPoint::Port& port) {
        return fitsWildcards(graph, port, given.input);
      };
      if (std::ranges::none_of(entry_.inputs, fits)) rejectName(graph, entry_, given.input);
      for (int64_t i = 0; i < std::ssize(bindings); ++i) {
        const EntryPoint::Port& port = entry_.inputs[i];
        if (isFree(i) && fits(port)) give(i, portLabel(*model_, graph, port.tensor));
      }
    });
  }
  return bindings;
}

void InputSet::takeEntries(Binding& binding, int64_t count, std::function<Value(int64_t)> entry) {
  require(!isCollection_ || count == size_, "it has {} entries, where another input has {}", count,
          size_);
  size_ = count;
  isCollection_ = true;
  binding.entry = std::move(entry);
}

void InputSet::split(Binding& binding, TensorId input) {
  const Tensor& tensor = model_->graphs[entry_.graph].tensors[input];
  Datum& datum = binding.item.datum;
  std::optional<StoredArray>& array = binding.item.stored;
  if (datum.form == Datum::Form::Image || (!datum.value && !array)) return;
  if (datum.form == Datum::Form::Sound) {
    std::vector<std::string> steps;
    const Recording recording(datum, *model_, {entry_.graph, input}, request_.sound, steps);
    if (recording.windows() == 1) return;
    steps.push_back(recording.describeCut(recording.windows()));
    for (const std::string& step : steps) noteStep(notices_, tensor, step);
    takeEntries(binding, recording.windows(),
                [recording](int64_t i) { return recording.window(i); });
    nameOf_ = [recording](int64_t index) { return recording.startOf(index); };
    isRecording_ = true;
    return;
  }
  bool isStack = request_.isSequence;
  if (!array) {
    std::optional<TableOfRecords> table = tableOfRecords(datum, tensor, request_, notices_);
    if (table) truths_ = std::move(table->truths);
    isStack |= table.has_value();
    array =
        StoredArray::held("", table ? table->records : arrayFor(datum, tensor, isStack, notices_));
  }
  const Shape& shape = array->type.shape;
  if (!isStack && array->entries() > 0 && isStackFor(shape, tensor, request_.splitsBatch)) {
    noteStep(notices_, tensor,
             fmt::format("took {} as {}", formatShape(shape), plural(shape[0], "record")));
    isStack = true;
  }
  if (!isStack) return void(array = StoredArray::held("", array->whole()));
  require(array->entries() > 0, "a sequence needs a first axis with entries");
  takeEntries(binding, array->entries(), array->entry);
}

void InputSet::readLabels(const Graph& graph) {
  if (request_.classes) classes_.given = readClassNames(*request_.classes);
  if (!request_.labels) return;
  Ints classCounts;
  for (const TensorId id : graph.outputs) {
    if (graph.hasTensor(id) && graph.tensors[id].type.rank() > 0)
      classCounts.push_back(graph.tensors[id].type.dim(-1));
  }
  LabelFile file = readLabelFile(*request_.labels, size_, nameOf_, classCounts);
  if (!request_.classes) classes_.given = std::move(file.classNames);
  if (!file.truths) return;
  truths_ = std::move(file.truths);
  classes_.inLabels = truths_.words();
  classes_.areFolders = false;
}

void InputSet::addInput(const Binding& binding, bool hasImages, InputRecord& record) const {
  const Graph& graph = model_->graphs[entry_.graph];
  const size_t input = record.values.size();
  const TensorId id = entry_.inputs[input].tensor;
  const Tensor& tensor = graph.tensors[id];
  if (!binding.source) {
    const std::string label = fmt::format("input '{}'", portLabel(*model_, graph, id));
    require(tensor.data || sources_.empty(), "{} has no data; it takes {}", label,
            formatType(tensor.type));
    return withContext(label, [&] {
      record.addFitted(tensor.data ? decodeConstant(graph, id) : randomValue(tensor.type, input));
    });
  }
  const InputSource& source = sources_[*binding.source].given;
  const auto fit = [&] {
    if (source.kind == Kind::Random)
      return record.addFitted(randomValue(tensor.type, seedFor(source.argument, input)));
    if (source.kind == Kind::Constant)
      return record.addFitted(constantValue(tensor.type, source.argument));
    const auto& [datum, stored] = binding.item;
    Value array = binding.entry ? binding.entry(record.index)
                  : stored      ? stored->whole()
                                : arrayFor(datum, *model_, {entry_.graph, id}, request_.image,
                                           record.notices, request_.sound);
    // Beside a picture, the options are for that alone.
    const bool takesOptions = request_.image.changeValues() && !hasImages &&
                              isNumeric(array.dtype()) &&
                              (entry_.inputs.size() == 1 || tensor.type.rank() == 4);
    if (takesOptions && !request_.image.normalizesArrays) {
      noteStep(record.notices, tensor,
               "the options for images are not applied to arrays (--normalize)");
    } else if (const auto shape =
                   takesOptions ? fittedShape(array.shape(), tensor) : std::nullopt) {
      std::vector<std::string> steps;
      array = normalizedArray(array.reshaped(*shape), request_.image, steps);
      for (const std::string& step : steps) noteStep(record.notices, tensor, step);
    }
    record.add(array, tensor);
  };
  withContext(binding.context, fit);
}

Records::Provenance InputSet::provenance() const {
  if (sources_.empty()) return Provenance::Default;
  const auto isRandom = [](const Source& source) { return source.given.kind == Kind::Random; };
  return std::ranges::all_of(sources_, isRandom) ? Provenance::Random : Provenance::Data;
}

RecordsPtr InputSet::preparedWith(const ImageOptions& options) const {
  const auto other = std::make_shared<InputSet>(*this);
  other->request_.image = options;
  return other;
}

InputRecord InputSet::load(int64_t index) const {
  InputRecord record{
      .name = isCollection_ ? nameOf_(index) : "", .notices = notices_, .index = index};
  const std::vector<Binding> own = bindings_ ? std::vector<Binding>() : bind(index, record);
  const std::vector<Binding>& bindings = bindings_ ? *bindings_ : own;
  const auto formOf = [](const Binding& binding) { return binding.item.datum.form; };
  const bool hasImages = std::ranges::count(bindings, Datum::Form::Image, formOf) > 0;
  for (const Binding& binding : bindings) {
    addInput(binding, hasImages, record);
    record.origins.push_back({binding.source ? sources_[*binding.source].given : InputSource(),
                              formOf(binding) == Datum::Form::Image,
                              formOf(binding) == Datum::Form::Sound});
  }
  if (const Value label = truths_.of(index); label && !(record.label && classes_.areFolders))
    record.label = label;
  return record;
}

std::vector<InputSource> namedSources(const Graph& graph, const EntryPoint& entry,
                                      std::vector<InputSource> sources) {
  std::vector<InputSource> named;
  for (int64_t i = 0; i < std::ssize(sources); ++i) {
    const Tensor& tensor = graph.tensors[entry.inputs[i].tensor];
    // An input with data of its own keeps it, as it does without any source.
    if (tensor.data && sources[i].kind == Kind::Random && sources[i].argument.empty()) continue;
    const bool isOwnName =
        !tensor.name.empty() && tensor.name.find('=') == std::string::npos &&
        findFreeInput(graph, entry, tensor.name, [](int64_t) { return true; }) == i;
    sources[i].input = isOwnName ? tensor.name : fmt::format("arr_{}", i);
    named.push_back(sources[i]);
  }
  return named;
}

std::vector<InputSource> sourcesByInput(const Graph& graph, const EntryPoint& entry,
                                        const InputRequest& request) {
  std::vector<InputSource> sources(entry.inputs.size());
  std::vector<bool> isTaken(sources.size());
  for (const InputSource& source : request.sources) {
    const int64_t input =
        findFreeInput(graph, entry, source.input, [&](int64_t i) { return !isTaken[i]; });
    if (input < 0) continue;
    sources[input] = source;
    isTaken[input] = true;
  }
  return sources;
}

}  // namespace cs
