#include "core/inputs/input_text.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/compute/real_reader.h"
#include "core/data/number_text.h"
#include "core/inputs/input_fitting.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

using Notices = std::vector<std::string>;

/// The tensor's shape with `count` elements. The last unknown dimension gives way, where the others
/// are only the batch.
std::optional<Shape> shapeHolding(int64_t count, const Tensor& tensor, bool isSequence) {
  Shape shape = tensor.type.shape;
  const Shape& declared = tensor.shapeWithUnknowns();
  int64_t freeAxis = -1;
  if (isSequence) {
    shape.insert(shape.begin(), 1);
    freeAxis = 0;
  } else if (elementCount(shape) != count) {
    for (int64_t axis = 0; axis < std::ssize(declared); ++axis) {
      if (declared[axis] >= 0) continue;
      if (freeAxis > 0) return std::nullopt;
      shape[freeAxis = axis] = 1;
    }
  }
  if (freeAxis >= 0 && elementCount(shape) > 0) shape[freeAxis] = count / elementCount(shape);
  return elementCount(shape) == count ? std::optional(shape) : std::nullopt;
}

Value arrayFromBytes(const Bytes& bytes, const Tensor& tensor, bool isSequence) {
  const DType dtype = tensor.type.dtype;
  if (dtype == DType::String) return Value::ofStrings({1}, std::array{bytes.text()});
  const int64_t size = elementSize(dtype);
  const std::optional<Shape> shape = shapeHolding(bytes.size() / size, tensor, isSequence);
  if (!shape || bytes.size() % size != 0) {
    rejectData(tensor, fmt::format("{} raw bytes, where {} are needed", bytes.size(),
                                   tensor.type.count() * size));
  }
  return {{memoryType(dtype), *shape}, bytes};
}

Value arrayFromLines(std::string_view text, const Tensor& tensor, bool isSequence) {
  const std::vector<std::string_view> lines = linesOf(text);
  const std::optional<Shape> shape = shapeHolding(std::ssize(lines), tensor, isSequence);
  if (!shape) rejectData(tensor, plural(std::ssize(lines), "line") + " of text");
  return Value::ofStrings(*shape, lines);
}

bool isTransposed(const NumberTable& table, Shape shape) {
  std::erase(shape, 1);
  return table.rows != table.columns && shape == Shape{table.columns, table.rows};
}

/// A first row that counts from 0 could be data. It is a header if the other rows are written
/// otherwise, or if only they fill the tensor.
void settleCountingRow(NumberTable& table, const Tensor& tensor, bool isStacked, Notices& notices) {
  const int64_t count = std::ssize(table.numbers);
  if (!table.startsWithCounting || table.rows < 2 || table.columns == 0 ||
      count == tensor.type.count())
    return;
  if (table.hasFractions || (!isStacked && count - table.columns == tensor.type.count()))
    return table.dropFirstRow();
  noteStep(notices, tensor,
           "took the first row for data, although it may be a header as pandas writes it");
}

Value arrayFromTable(const NumberTable& table, const Tensor& tensor, bool isSequence,
                     Notices& notices) {
  const int64_t count = std::ssize(table.numbers);
  const std::string found =
      table.columns > 0 && table.rows > 1
          ? fmt::format("{} rows of {}", table.rows, plural(table.columns, "number"))
          : plural(count, "number");
  const Shape rowsAndColumns{table.rows, table.columns};
  const bool keepsTable = !isSequence && table.columns > 0 && tensor.hasUnknownDimension() &&
                          fitsShape(rowsAndColumns, tensor.shapeWithUnknowns());
  const std::optional<Shape> shape =
      keepsTable ? rowsAndColumns : shapeHolding(count, tensor, isSequence);
  if (!shape || isTransposed(table, *shape)) rejectData(tensor, found);
  if (table.headerLines > 0)
    noteStep(notices, tensor, "skipped " + plural(table.headerLines, "header line"));
  noteStep(notices, tensor, fmt::format("read {} as {}", found, formatShape(*shape)));

  const Value numbers = Value::of(*shape, table.numbers);
  const TensorType& type = tensor.type;
  if (!isInteger(type.dtype) && type.dtype != DType::Bool) return cast(numbers, type.dtype);
  const auto misfit = std::ranges::find_if_not(
      table.numbers, [&](double number) { return isWholeIn(number, type.dtype); });
  if (!type.isQuantized()) {
    if (misfit != table.numbers.end())
      rejectData(tensor, fmt::format("{}, among them {}", found, *misfit));
    return cast(numbers, type.dtype);
  }
  // "3.0" is a real number, unless only as a stored one it is in range.
  Value reals = cast(numbers, DType::Float32);
  if (misfit != table.numbers.end() ||
      (table.hasFractions && clippedCount(reals, encodedAs(reals, type)) == 0))
    return reals;
  noteStep(notices, tensor, "took the whole numbers as stored values, not as real ones");
  return cast(numbers, type.dtype);
}

/// Numbers as text under any name. Single bytes may be digits by chance, so they stay what they are
/// where they fit.
bool isTextAfterAll(const Bytes& bytes, const Tensor& tensor) try {
  constexpr int64_t kShortest = 4;
  const auto isWritten = [](unsigned char c) { return std::isprint(c) || std::isspace(c); };
  if (bytes.size() < kShortest || !isNumeric(tensor.type.dtype) ||
      (elementSize(tensor.type.dtype) == 1 && shapeHolding(bytes.size(), tensor, false)) ||
      !std::ranges::all_of(linesOf(bytes.text()), [&](std::string_view line) {
        return std::ranges::all_of(line, isWritten);
      }))
    return false;
  return parseNumberTable(bytes.text()).rows > 0;
} catch (const Error&) {
  return false;
}

bool holdsNumbersAsText(const Datum& datum, const Tensor& tensor) {
  if (datum.form == Datum::Form::RawBytes) return isTextAfterAll(datum.value.bytes(), tensor);
  return datum.form == Datum::Form::Text && tensor.type.dtype != DType::String;
}

/// Class numbers are whole, not negative, and not all the same.
bool mayHoldClasses(const NumberTable& table, int64_t column) {
  bool varies = false;
  for (int64_t at = column; at < std::ssize(table.numbers); at += table.columns) {
    const double number = table.numbers[at];
    if (number < 0 || number != std::floor(number)) return false;
    varies |= number != table.numbers[column];
  }
  return varies;
}

std::optional<int64_t> declaredLabelColumn(const NumberTable& table, const std::string& wanted) {
  if (wanted.empty()) {
    const auto titled = std::ranges::find_if(table.titles, soundsLikeLabels);
    if (table.wordColumn || titled == table.titles.end()) return table.wordColumn;
    return titled - table.titles.begin();
  }
  std::string title = wanted;
  std::ranges::replace(title, ' ', '_');
  if (const auto titled = std::ranges::find(table.titles, title); titled != table.titles.end())
    return titled - table.titles.begin();
  const std::optional<double> index = parseNumber(wanted);
  require(index && *index >= 0 && *index < static_cast<double>(table.columns),
          "it has no column '{}'", printable(wanted));
  return static_cast<int64_t>(*index);
}

int64_t evidentLabelColumn(const NumberTable& table) {
  const bool isFirst = mayHoldClasses(table, 0);
  require(isFirst != mayHoldClasses(table, table.columns - 1),
          "it has one column more than the input takes, and the labels may be in the first or the "
          "last; name it (--label-column 0 or {})",
          table.columns - 1);
  return isFirst ? 0 : table.columns - 1;
}

}  // namespace

Value arrayFor(const Datum& datum, const Tensor& tensor, bool isSequence, Notices& notices) {
  const Bytes& bytes = datum.value.bytes();
  if (holdsNumbersAsText(datum, tensor)) {
    if (datum.form == Datum::Form::RawBytes) noteStep(notices, tensor, "the file holds text");
    NumberTable table = parseNumberTable(bytes.text());
    settleCountingRow(table, tensor, isSequence, notices);
    return arrayFromTable(table, tensor, isSequence, notices);
  }
  if (datum.form == Datum::Form::RawBytes) return arrayFromBytes(bytes, tensor, isSequence);
  if (datum.form == Datum::Form::Text) return arrayFromLines(bytes.text(), tensor, isSequence);
  return datum.value;
}

std::optional<TableOfRecords> tableOfRecords(const Datum& datum, const Tensor& tensor,
                                             const InputRequest& request, Notices& notices) {
  if (!holdsNumbersAsText(datum, tensor)) return std::nullopt;
  NumberTable table;
  try {
    table = parseNumberTable(datum.value.bytes().text(), Words::InOneColumn);
  } catch (const Error&) {
    // As one record, it fails with the first cell that is no number.
    return std::nullopt;
  }
  const int64_t surplus = table.columns - tensor.type.count();
  if (table.rows < 2 || surplus < 0 || surplus > 1 || (table.wordColumn && surplus == 0))
    return std::nullopt;
  Notices steps;
  settleCountingRow(table, tensor, true, steps);
  const std::optional<int64_t> declared =
      surplus == 1 ? declaredLabelColumn(table, request.labelColumn) : std::nullopt;
  const bool fitsWhole =
      shapeHolding(std::ssize(table.numbers), tensor, request.isSequence).has_value();
  if (!declared && fitsWhole && !request.splitsBatch) return std::nullopt;

  Truths truths;
  if (surplus == 1) {
    const int64_t column = declared ? *declared : evidentLabelColumn(table);
    require(!table.wordColumn || table.wordColumn == column, "its column {} holds words",
            table.wordColumn.value_or(0));
    steps.push_back(fmt::format("took the labels from column {}",
                                table.titles.empty()
                                    ? std::to_string(column)
                                    : "'" + printable(table.titles[column]) + "'"));
    const Value numbers = Value::of({table.rows}, table.takeColumn(column));
    truths = table.words.empty() ? Truths(StoredArray::held("", numbers), table.rows)
                                 : Truths(table.words);
  }
  std::ranges::copy(steps, std::back_inserter(notices));
  return TableOfRecords{arrayFromTable(table, tensor, true, notices), std::move(truths)};
}

}  // namespace cs
