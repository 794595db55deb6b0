#include "seamoon/view/canvas.h"

#include <cairo.h>

#include <cmath>
#include <numbers>

#include "kernels/shared_library.h"

namespace seamoon {
namespace {

struct Cairo : SharedLibrary {
  SEAMOON_SYMBOL(cairo_arc);
  SEAMOON_SYMBOL(cairo_clip);
  SEAMOON_SYMBOL(cairo_create);
  SEAMOON_SYMBOL(cairo_destroy);
  SEAMOON_SYMBOL(cairo_fill);
  SEAMOON_SYMBOL(cairo_font_options_create);
  SEAMOON_SYMBOL(cairo_font_options_destroy);
  SEAMOON_SYMBOL(cairo_font_options_set_antialias);
  SEAMOON_SYMBOL(cairo_get_source);
  SEAMOON_SYMBOL(cairo_get_target);
  SEAMOON_SYMBOL(cairo_image_surface_create_for_data);
  SEAMOON_SYMBOL(cairo_move_to);
  SEAMOON_SYMBOL(cairo_new_path);
  SEAMOON_SYMBOL(cairo_paint);
  SEAMOON_SYMBOL(cairo_pattern_set_extend);
  SEAMOON_SYMBOL(cairo_pattern_set_filter);
  SEAMOON_SYMBOL(cairo_rectangle);
  SEAMOON_SYMBOL(cairo_restore);
  SEAMOON_SYMBOL(cairo_save);
  SEAMOON_SYMBOL(cairo_scale);
  SEAMOON_SYMBOL(cairo_select_font_face);
  SEAMOON_SYMBOL(cairo_set_font_options);
  SEAMOON_SYMBOL(cairo_set_font_size);
  SEAMOON_SYMBOL(cairo_set_line_width);
  SEAMOON_SYMBOL(cairo_set_source_rgb);
  SEAMOON_SYMBOL(cairo_set_source_surface);
  SEAMOON_SYMBOL(cairo_show_text);
  SEAMOON_SYMBOL(cairo_status);
  SEAMOON_SYMBOL(cairo_status_to_string);
  SEAMOON_SYMBOL(cairo_stroke);
  SEAMOON_SYMBOL(cairo_surface_destroy);
  SEAMOON_SYMBOL(cairo_surface_flush);
  SEAMOON_SYMBOL(cairo_surface_mark_dirty);
  SEAMOON_SYMBOL(cairo_text_extents);
  SEAMOON_SYMBOL(cairo_translate);

  Cairo() : SharedLibrary(SEAMOON_CAIRO_LIBRARY) {}
};

const Cairo& cairo() {
  static const Cairo library;
  return library;
}

// A view of the pixels. cairo writes only to a surface that is drawn on.
auto surface_of(const Image& image) {
  auto* bytes = reinterpret_cast<unsigned char*>(const_cast<std::uint32_t*>(image.pixels.data()));
  return std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)>(
      cairo().cairo_image_surface_create_for_data(bytes, CAIRO_FORMAT_RGB24, image.width,
                                                  image.height, 4 * image.width),
      cairo().cairo_surface_destroy);
}

}  // namespace

struct Canvas::Context {
  std::unique_ptr<cairo_t, void (*)(cairo_t*)> pen;

  template <class Drawing>
  void draw(const Colour& colour, const Drawing& drawing) const {
    const Cairo& c = cairo();
    c.cairo_surface_mark_dirty(c.cairo_get_target(pen.get()));
    c.cairo_save(pen.get());
    c.cairo_new_path(pen.get());
    c.cairo_set_source_rgb(pen.get(), colour.red, colour.green, colour.blue);
    drawing(c, pen.get());
    c.cairo_restore(pen.get());
    c.cairo_surface_flush(c.cairo_get_target(pen.get()));
    const cairo_status_t status = c.cairo_status(pen.get());
    if (status != CAIRO_STATUS_SUCCESS) fail("cannot draw: {}", c.cairo_status_to_string(status));
  }
};

Canvas::Canvas(Image& image)
    : context_(
          new Context{{cairo().cairo_create(surface_of(image).get()), cairo().cairo_destroy}}) {
  const Cairo& c = cairo();
  cairo_t* pen = context_->pen.get();
  c.cairo_select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  // A desktop's settings may ask for coloured fringes, which suit only its own screen.
  cairo_font_options_t* options = c.cairo_font_options_create();
  c.cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  c.cairo_set_font_options(pen, options);
  c.cairo_font_options_destroy(options);
}

Canvas::~Canvas() = default;

void Canvas::fill(const Box& box, const Colour& colour) {
  context_->draw(colour, [&](const Cairo& c, cairo_t* pen) {
    c.cairo_rectangle(pen, box.x, box.y, box.width, box.height);
    c.cairo_fill(pen);
  });
}

void Canvas::frame(const Box& box, int thickness, const Colour& colour) {
  context_->draw(colour, [&](const Cairo& c, cairo_t* pen) {
    c.cairo_set_line_width(pen, thickness);
    c.cairo_rectangle(pen, box.x - thickness / 2.0, box.y - thickness / 2.0, box.width + thickness,
                      box.height + thickness);
    c.cairo_stroke(pen);
  });
}

void Canvas::ring(double x, double y, double radius, double thickness, const Colour& colour) {
  context_->draw(colour, [&](const Cairo& c, cairo_t* pen) {
    c.cairo_set_line_width(pen, thickness);
    c.cairo_arc(pen, x, y, radius, 0, 2 * std::numbers::pi);
    c.cairo_stroke(pen);
  });
}

void Canvas::picture(const Image& image, const Box& box) {
  context_->draw(kBlack, [&](const Cairo& c, cairo_t* pen) {
    c.cairo_rectangle(pen, box.x, box.y, box.width, box.height);
    c.cairo_clip(pen);
    c.cairo_translate(pen, box.x, box.y);
    c.cairo_scale(pen, 1.0 * box.width / image.width, 1.0 * box.height / image.height);
    c.cairo_set_source_surface(pen, surface_of(image).get(), 0, 0);
    c.cairo_pattern_set_filter(c.cairo_get_source(pen),
                               box.width < image.width ? CAIRO_FILTER_GOOD : CAIRO_FILTER_NEAREST);
    c.cairo_pattern_set_extend(c.cairo_get_source(pen), CAIRO_EXTEND_PAD);
    c.cairo_paint(pen);
  });
}

void Canvas::text(const std::string& words, double x, double y, double size, Anchor anchor) {
  context_->draw(kBlack, [&](const Cairo& c, cairo_t* pen) {
    constexpr double kHalfCapital = 0.36;  // of the size
    c.cairo_set_font_size(pen, size);
    cairo_text_extents_t extents{};
    c.cairo_text_extents(pen, words.c_str(), &extents);
    c.cairo_move_to(pen, std::round(x - extents.x_advance * static_cast<int>(anchor) / 2),
                    std::round(y + kHalfCapital * size));
    c.cairo_show_text(pen, words.c_str());
  });
}

void require_canvas() { cairo(); }

}  // namespace seamoon
