#pragma once

#include "core/base/zip_archive.h"
#include "core/data/stored_array.h"

// NumPy's .npy and .npz files.

namespace cs {

struct NamedValue {
  std::string name;
  Value value;
};

/// Any byte order and either memory order. Pickled objects are refused.
Value parseNpy(const Bytes& file);
std::vector<NamedValue> readNpz(const ByteSource& source);
StoredArray openNpy(const ByteSource& file);
std::vector<StoredArray> openNpz(const ByteSource& source);

/// Both replace the file atomically, and errors name it.
void writeNpy(const std::string& path, const Value& value);
/// Names are made unique and harmless as paths. Empty ones become arr_N.
void writeNpz(const std::string& path, const std::vector<NamedValue>& values);

/// The value in a type that NumPy has, and that type's descriptor, such as "<f4".
struct NumpyArray {
  std::string descriptor;
  Bytes data;
};
NumpyArray toNumpy(const Value& value);

}  // namespace cs
