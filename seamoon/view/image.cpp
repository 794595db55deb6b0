#include "seamoon/view/image.h"

#include <png.h>

#include "kernels/shared_library.h"

namespace seamoon {
namespace {

struct Png : SharedLibrary {
  SEAMOON_SYMBOL(png_image_write_to_memory);

  Png() : SharedLibrary(SEAMOON_PNG_LIBRARY) {}
};

}  // namespace

std::string to_png(const Image& image) { return to_png(image, {0, 0, image.width, image.height}); }

std::string to_png(const Image& image, const Box& part) {
  static const Png library;
  std::vector<png_byte> bytes(std::size_t{3} * part.width * part.height);
  png_byte* next = bytes.data();
  for (int y = part.y; y < part.bottom(); ++y) {
    for (int x = part.x; x < part.right(); ++x) {
      for (const unsigned shift : {16U, 8U, 0U}) *next++ = image.at(x, y) >> shift;
    }
  }
  png_image format{};
  format.version = PNG_IMAGE_VERSION;
  format.width = part.width;
  format.height = part.height;
  format.format = PNG_FORMAT_RGB;
  format.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(format);
  std::string file(size, '\0');
  if (library.png_image_write_to_memory(&format, file.data(), &size, 0, bytes.data(), 0, nullptr) ==
      0) {
    fail("cannot make a PNG: {}", &format.message[0]);
  }
  file.resize(size);
  return file;
}

}  // namespace seamoon
