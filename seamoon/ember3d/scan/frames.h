// The pictures of a mutation movie.
#pragma once

#include "seamoon/ember3d/folder.h"
#include "seamoon/ember3d/scan/matrix.h"
#include "seamoon/view/camera.h"
#include "seamoon/view/cartoon.h"

namespace seamoon::ember3d {

struct FrameSize {
  int width = 1280, height = 720;
};

// An Error unless the panels fit, and H.264 can hold it.
void check_frame_size(const FrameSize& size);

// Where a frame's panels lie.
struct FrameLayout {
  explicit FrameLayout(const FrameSize& size);

  double type_size;
  Box cartoon, map, matrix;
};

// On the left the mutant's cartoon, superposed on the wild type under a camera that stays still. On
// the right its distance map, on a fixed scale, and the matrix with its cell marked. Each thread
// needs its own copy.
class FramePainter {
 public:
  // `matrix` must outlive this.
  FramePainter(const FrameSize& size, const Folded& wild_type, const MutationMatrix& matrix);

  // `index` is into the matrix's mutations. The picture lasts until the next call.
  const Image& paint(std::size_t index, const Folded& mutant);

 private:
  void draw_legend(Canvas& canvas) const;

  const MutationMatrix* matrix_;
  FrameLayout layout_;
  Camera camera_;
  CartoonPainter cartoon_;
  Image background_, frame_;
};

}  // namespace seamoon::ember3d
