#pragma once

#include "seamoon/proteins/elastic/segments.h"

namespace seamoon::elastic {

// Roughly H⁻¹, as the sum of two views: the segments moving as wholes, and each one deforming while
// all others are held.
class TwoLevelCompliance {
 public:
  TwoLevelCompliance(const std::vector<Spring>& springs, const Segments& segments);

  [[nodiscard]] Panel solve(const Panel& forces) const;

 private:
  const Segments& segments_;
  Skyline wholes_;
  std::vector<MatrixXd> within_;  // inverses
};

}  // namespace seamoon::elastic
