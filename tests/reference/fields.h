#pragma once

#include <Eigen/Core>
#include <vector>

#include "engine/rows.h"
#include "kernels/math/loss_settings.h"
#include "seamoon/data/sample.h"

namespace seamoon::reference {

// One sequence's fields, each [3, L].
using FieldSet = std::vector<Eigen::Matrix3Xd>;

// The rows of a packed tensor that carry the sequence's vectors.
FieldSet fields_of(const Tensor& packed, const kernels::Sequence& sequence, int count, int margin);
// The reverse, for a whole batch: fp64 [rows, 16], zero wherever there is no vector.
Tensor pack(const std::vector<FieldSet>& sets, const Batch& batch, int margin);

FieldSet orthogonalised(FieldSet fields);

struct LossValue {
  double total, modes, torque;
  FieldSet gradient;
};

// Follows the definition step by step. The gradient is by central differences, with the alignment
// held fixed.
LossValue field_loss(const FieldSet& prediction, const Sample& sample,
                     const LossSettings& settings);

}  // namespace seamoon::reference
