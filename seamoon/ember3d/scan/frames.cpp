#include "seamoon/ember3d/scan/frames.h"

#include "seamoon/ember3d/results/colours.h"
#include "seamoon/ember3d/results/formats.h"

namespace seamoon::ember3d {
namespace {

constexpr int kRibbonSteps = 8;
constexpr double kLabelSize = 16.0 / 12;  // of the type size

int panel_start(const FrameSize& size) { return size.width * 3 / 5; }

// With square cells, in the upper part of the right-hand panel.
Box map_area_for(const FrameSize& size, double type_size) {
  const Box room =
      cells_of({0, 0, size.width - panel_start(size), size.height * 58 / 100}, type_size);
  const int side = std::min(room.width, room.height);
  Box area = area_for(side, side, type_size);
  area.x = panel_start(size) + (room.width - side) / 2;
  return area;
}

// A loose tail should not pull the folded part about.
std::vector<double> weights_of(const Folded& wild_type) {
  std::vector<double> weights = confidence_of(wild_type);
  for (double& weight : weights) weight = 0.01 + (weight / 100) * (weight / 100);
  return weights;
}

// With room for mutants that reach further than the wild type.
double scale_for(const Camera& camera, const Box& area) {
  const auto fit = [&](int pixels, int axis) { return pixels / (2.2 * camera.reach()[axis] + 8); };
  return std::min(fit(area.width, 0), fit(area.height, 1));
}

}  // namespace

void check_frame_size(const FrameSize& size) {
  require(size.width >= 480 && size.width <= 4096 && size.height >= 270 && size.height <= 4096 &&
              size.width % 2 == 0 && size.height % 2 == 0,
          "a movie's width and height must be even, from 480 by 270 to 4096 by 4096, not {} by {}",
          size.width, size.height);
}

FrameLayout::FrameLayout(const FrameSize& size)
    : type_size(12 * std::min(size.width / 1280.0, size.height / 720.0)),
      cartoon{0, static_cast<int>(3 * type_size), panel_start(size),
              size.height - static_cast<int>(7 * type_size)},
      map(map_area_for(size, type_size)),
      matrix{panel_start(size), map.bottom(), size.width - panel_start(size),
             size.height - map.bottom()} {}

FramePainter::FramePainter(const FrameSize& size, const Folded& wild_type,
                           const MutationMatrix& matrix)
    : matrix_(&matrix),
      layout_(size),
      camera_(atoms_of(wild_type.xyz), weights_of(wild_type)),
      cartoon_(layout_.cartoon, scale_for(camera_, layout_.cartoon)),
      background_(size.width, size.height),
      frame_(background_) {
  const int length = wild_type.xyz.extent(0);
  Canvas canvas(background_);
  draw_surroundings(canvas, {"Distances, Å", length, length, "", distance_colour, kFurthest, 5},
                    layout_.map, layout_.type_size);
  matrix.draw(canvas, layout_.matrix, layout_.type_size);
  draw_legend(canvas);
}

void FramePainter::draw_legend(Canvas& canvas) const {
  const int unit = static_cast<int>(layout_.type_size),
            middle = layout_.cartoon.bottom() + 2 * unit;
  const Box bar{9 * unit, middle - unit / 2, 12 * unit, unit};
  Image colours(bar.width, 1);
  for (int x = 0; x < bar.width; ++x) {
    colours.at(x, 0) = to_pixel(confidence_colour((x + 0.5) / bar.width));
  }
  canvas.picture(colours, bar);
  canvas.text("Confidence  0", bar.x - unit / 2.0, middle, unit, Anchor::right);
  canvas.text("100", bar.right() + unit / 2.0, middle, unit, Anchor::left);
}

const Image& FramePainter::paint(std::size_t index, const Folded& mutant) {
  const Mutation& mutation = matrix_->mutations().at(index);
  std::vector<Colour> colours;
  for (const double confidence : confidence_of(mutant)) {
    colours.push_back(confidence_colour(confidence / 100));
  }
  colours.at(mutation.position) = kHighlight;
  const VectorField chain = camera_.view(atoms_of(mutant.xyz));
  frame_ = background_;
  cartoon_.paint(frame_, ribbon_through(chain, kRibbonSteps), colours);

  Canvas canvas(frame_);
  const double type_size = layout_.type_size;
  const auto [x, y] = cartoon_.pixel_of(chain[mutation.position]);  // even if it lies behind
  if (x < layout_.cartoon.right()) canvas.ring(x, y, 1.6 * type_size, type_size / 5, kHighlight);
  const double label_size = kLabelSize * type_size;
  canvas.text(mutation.label(), type_size, 1.6 * type_size, label_size, Anchor::left);
  canvas.text(fmt::format("score {:.3f}", matrix_->scores()[index]), 8 * type_size, 1.6 * type_size,
              label_size, Anchor::left);
  canvas.picture(distance_image(mutant.distance_map, kFurthest), cells_of(layout_.map, type_size));
  const Box cell = matrix_->cell_of(mutation, layout_.matrix, type_size);
  const int line = std::max(1, static_cast<int>(type_size / 6));
  canvas.frame(cell, 2 * line, kWhite);  // magenta alone is lost on red
  canvas.frame(cell, line, kHighlight);
  return frame_;
}

}  // namespace seamoon::ember3d
