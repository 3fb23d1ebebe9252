#include "core/data/npy.h"

#include <fmt/format.h>

#include <charconv>
#include <filesystem>
#include <unordered_map>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/strided.h"
#include "core/ir/convert.h"
#include "core/ir/tensor_list.h"

namespace cs {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

constexpr std::pair<std::string_view, DType> kTypes[] = {
    {"f2", DType::Float16},   {"f4", DType::Float32},    {"f8", DType::Float64},
    {"i1", DType::Int8},      {"i2", DType::Int16},      {"i4", DType::Int32},
    {"i8", DType::Int64},     {"u1", DType::Uint8},      {"u2", DType::Uint16},
    {"u4", DType::Uint32},    {"u8", DType::Uint64},     {"b1", DType::Bool},
    {"c8", DType::Complex64}, {"c16", DType::Complex128}};

/// The text after `'key':` in the header's Python dictionary.
std::string_view after(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t value = header.find_first_not_of(": ", colon);
  require(value != std::string_view::npos, "the .npy header has no {}", key);
  return header.substr(value);
}

Shape parseShape(std::string_view text) {
  Shape shape;
  text = text.substr(0, text.find(')'));
  for (size_t at = 0; (at = text.find_first_of("-0123456789", at)) != std::string_view::npos;) {
    const auto [end, error] =
        std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
    require(error == std::errc(), "the .npy header has a malformed shape");
    at = end - text.data();
  }
  requireSaneShape(shape);
  return shape;
}

Bytes swapBytes(const Bytes& data, int64_t width) {
  std::string swapped(data.text());
  for (auto at = swapped.begin(); at != swapped.end(); at += width) std::reverse(at, at + width);
  return Bytes::copyOf(swapped);
}

Bytes fromFortranOrder(const Bytes& data, const Shape& shape, int64_t itemSize) {
  Ints strides = stridesOf({shape.rbegin(), shape.rend()});
  std::ranges::reverse(strides);
  std::shared_ptr<std::byte> target = allocateBytes(data.size());
  copyStrided(shape, itemSize, data.data(), {0, strides}, target.get(), {0, stridesOf(shape)});
  return {std::move(target), data.size()};
}

std::string utf8Of(std::string_view utf32) {
  std::u32string text(utf32.size() / 4, 0);
  std::ranges::copy(utf32, reinterpret_cast<char*>(text.data()));
  try {
    return std::filesystem::path(text).string();
  } catch (const std::filesystem::filesystem_error&) {
    fail("a string is not valid Unicode");
  }
}

Value parseStrings(const Bytes& data, const Shape& shape, int64_t itemSize, bool isUnicode) {
  std::vector<std::string> strings;
  for (int64_t at = 0; at < data.size(); at += itemSize) {
    const std::string_view item = data.text().substr(at, itemSize);
    std::string& text = strings.emplace_back(isUnicode ? utf8Of(item) : std::string(item));
    text.erase(text.find_last_not_of('\0') + 1);
  }
  return Value::ofStrings(shape, std::vector<std::string_view>(strings.begin(), strings.end()));
}

Bytes headerOf(const Shape& shape, const std::string& descriptor) {
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 descriptor, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  text.append(63 - (10 + text.size()) % 64, ' ') += '\n';
  const auto length = static_cast<uint16_t>(text.size());
  return Bytes::copyOf(fmt::format("{}\1{}{}{}", kMagic, '\0', asText(&length, 1), text));
}

std::string harmlessKey(std::string name) {
  constexpr size_t kLongestName = 60'000;
  name.resize(std::min(name.size(), kLongestName));
  std::ranges::replace(name, '\0', '_');
  for (const std::string_view parent : {"../", "..\\"}) {
    for (size_t at = 0; (at = name.find(parent, at)) != std::string::npos;)
      name.replace(at, 2, "__");
  }
  return name;
}

/// What a file's header says of the bytes after it.
class Layout {
 public:
  explicit Layout(const ByteSource& file) {
    const Bytes start = file.head(12);
    require(start.text().starts_with(kMagic), "not a .npy file");
    const bool isVersion1 = start.read<uint8_t>(6) == 1;
    const int64_t headerStart = isVersion1 ? 10 : 12;
    const int64_t headerSize = isVersion1 ? start.read<uint16_t>(8) : start.read<uint32_t>(8);
    const Bytes stored = file.read(headerStart, headerSize);
    const std::string_view header = stored.text();

    std::string_view descriptor = after(header, "descr").substr(1);
    descriptor = descriptor.substr(0, descriptor.find_first_of("'\""));
    require(descriptor.size() >= 2, "arrays of records are not supported");
    const std::string_view code = descriptor.substr(1);
    kind_ = code[0];
    require(kind_ != 'O', "it holds pickled Python objects, which are never loaded");
    const auto* known = std::ranges::find(kTypes, code, &std::pair<std::string_view, DType>::first);
    const bool isString = kind_ == 'S' || kind_ == 'U';
    int32_t length = 0;
    std::from_chars(code.data() + 1, code.data() + code.size(), length);
    require((known != std::end(kTypes) || isString) && length > 0 && length < (1 << 28),
            "the element type '{}' is not supported", printable(descriptor));

    type_ = {isString ? DType::String : known->second, parseShape(after(header, "shape"))};
    itemSize_ = kind_ == 'U' ? int64_t{4} * length : length;
    start_ = headerStart + headerSize;
    isSwapped_ = descriptor[0] == '>' && kind_ != 'S';
    isFortran_ = after(header, "fortran_order").starts_with("True");
  }

  const TensorType& type() const { return type_; }
  bool keepsEntriesTogether() const { return !isFortran_ && type_.rank() > 0; }

  Value whole(const ByteSource& file) const { return read(file, 0, type_.shape); }
  Value entry(const ByteSource& file, int64_t index) const {
    const Shape shape = subShape(type_.shape, 1, type_.rank());
    return read(file, index * elementCount(shape), shape);
  }

 private:
  Value read(const ByteSource& file, int64_t first, const Shape& shape) const {
    Bytes data = file.read(start_ + first * itemSize_, elementCount(shape) * itemSize_);
    if (isSwapped_)
      data = swapBytes(data, kind_ == 'U' ? 4 : kind_ == 'c' ? itemSize_ / 2 : itemSize_);
    if (isFortran_) data = fromFortranOrder(data, shape, itemSize_);
    if (type_.dtype == DType::String) return parseStrings(data, shape, itemSize_, kind_ == 'U');
    return {type_.withShape(shape), data};
  }

  TensorType type_;
  /// NumPy's letter for the type.
  char kind_;
  int64_t itemSize_;
  int64_t start_;
  bool isSwapped_;
  bool isFortran_;
};

}  // namespace

Value parseNpy(const Bytes& file) {
  const ByteSource source(file);
  return Layout(source).whole(source);
}

StoredArray openNpy(const ByteSource& file) {
  const Layout layout(file);
  if (file.size() <= StoredArray::kHeldBytes || !layout.keepsEntriesTogether())
    return StoredArray::held("", layout.whole(file));
  return {"", layout.type(), [=] { return layout.whole(file); },
          [=](int64_t index) { return layout.entry(file, index); }};
}

std::vector<StoredArray> openNpz(const ByteSource& source) {
  std::vector<StoredArray> arrays;
  const ZipReader archive(source);
  for (size_t i = 0; i < archive.names().size(); ++i) {
    std::string name = archive.names()[i];
    if (!name.ends_with(".npy") || name.starts_with("__MACOSX/")) continue;
    name.resize(name.size() - 4);
    const ByteSource file = archive.open(i, StoredArray::kHeldBytes);
    arrays.push_back(withContext(printable(name), [&] { return openNpy(file); }));
    arrays.back().name = name;
  }
  return arrays;
}

std::vector<NamedValue> readNpz(const ByteSource& source) {
  std::vector<NamedValue> values;
  for (const StoredArray& array : openNpz(source)) values.push_back({array.name, array.whole()});
  return values;
}

NumpyArray toNumpy(const Value& value) {
  if (value.dtype() == DType::String) {
    size_t width = 1;
    for (const std::string_view text : value.as<std::string_view>())
      width = std::max(width, text.size());
    std::string padded;
    for (const std::string_view text : value.as<std::string_view>()) {
      padded.append(text).append(width - text.size(), '\0');
    }
    return {fmt::format("|S{}", width), Bytes::copyOf(padded)};
  }
  if (value.dtype() == DType::Bfloat16) return toNumpy(cast(value, DType::Float32));
  const auto* known = std::ranges::find(kTypes, memoryType(value.dtype()),
                                        &std::pair<std::string_view, DType>::second);
  return {fmt::format("{}{}", elementSize(value.dtype()) == 1 ? '|' : '<', known->first),
          value.bytes()};
}

void writeNpy(const std::string& path, const Value& whole) {
  const Value value = visibleElements(whole);
  writeFile(path, [&](AtomicFile& file) {
    const NumpyArray array = toNumpy(value);
    file.write(headerOf(value.shape(), array.descriptor).text());
    file.write(array.data.text());
  });
}

void writeNpz(const std::string& path, const std::vector<NamedValue>& values) {
  // A repeated name gets a suffix that no other value has as its own name.
  std::unordered_map<std::string, int> uses;
  for (const NamedValue& named : values) uses[harmlessKey(named.name)] = 0;
  std::vector<ZipEntry> entries;
  for (const auto& [name, whole] : values) {
    const Value value = visibleElements(whole);
    const std::string base =
        name.empty() ? fmt::format("arr_{}", entries.size()) : harmlessKey(name);
    std::string key = base;
    if (uses[base]++ > 0) {
      while (uses.contains(key)) key = fmt::format("{}#{}", base, uses[base]++);
      --uses[base];
      uses[key] = 1;
    }
    const NumpyArray array = toNumpy(value);
    entries.push_back({key + ".npy", {headerOf(value.shape(), array.descriptor), array.data}});
  }
  writeZipFile(path, entries);
}

}  // namespace cs
