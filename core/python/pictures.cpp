#include "core/python/pictures.h"

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/python/runtime.h"

namespace cs {
namespace {

/// Pillow has more, some of which start other programs.
py::tuple formats() { return py::make_tuple("PNG", "JPEG", "BMP", "PPM", "WEBP", "TIFF", "GIF"); }

py::object upright(const Bytes& file) {
  const py::module_ pillow = py::module_::import("PIL.Image");
  // In the program, ours is the only limit. A user's own Python keeps Pillow's too.
  if (py::module_::import("sys").attr("builtin_module_names").contains("_circlescope"))
    pillow.attr("MAX_IMAGE_PIXELS") = py::none();
  const py::object image = pillow.attr("open")(
      py::module_::import("io").attr("BytesIO")(py::bytes(file.text())), "r", formats());
  const auto [width, height] = image.attr("size").cast<std::pair<int64_t, int64_t>>();
  require(width * height <= limits::kImagePixels,
          "an image of {}×{} is above the limit of {} pixels", width, height, limits::kImagePixels);
  // Its TIFF decoder does that by itself.
  if (utf8Of(image.attr("format")) == "TIFF") return image.attr("copy")();
  return py::module_::import("PIL.ImageOps").attr("exif_transpose")(image);
}

Value pixelsOf(py::object image) {
  const std::string mode = utf8Of(image.attr("mode"));
  require(mode != "F", "its pixels are floats, whose range is unknown; give them as an array");
  const bool isDeep = mode.starts_with("I");
  const bool hasAlpha =
      !isDeep && (mode.ends_with('A') || image.attr("info").contains("transparency"));
  const bool isGrey = isDeep || (!hasAlpha && (mode == "1" || mode == "L"));
  image = isDeep ? image.attr("convert")("I").attr("convert")("I;16")
                 : image.attr("convert")(hasAlpha ? "RGBA"
                                         : isGrey ? "L"
                                                  : "RGB");
  const auto [width, height] = image.attr("size").cast<std::pair<int64_t, int64_t>>();
  return {{isDeep ? DType::Uint16 : DType::Uint8,
           {height, width,
            hasAlpha ? 4
            : isGrey ? 1
                     : 3}},
          Bytes::copyOf(py::bytes(image.attr("tobytes")()))};
}

}  // namespace

Value readWithPillow(const Bytes& file) {
  startPython();
  const py::gil_scoped_acquire gil;
  try {
    return pixelsOf(upright(file));
  } catch (const py::error_already_set& error) {
    if (error.matches(PyExc_KeyboardInterrupt)) throw Cancelled();
    require(!error.matches(PyExc_ImportError), "reading a picture needs the Python package Pillow");
    require(!error.matches(PyExc_MemoryError), "there is not enough memory for the image");
    fail("the image is truncated or damaged, or not PNG, JPEG, BMP, PNM, WebP, TIFF or GIF");
  }
}

}  // namespace cs
