// Gram-Schmidt over each sequence's K flattened fields, without normalising: q = T p, with T unit
// lower triangular. T comes from the fields' inner products, which square the condition number, so
// they are kept in double.
#pragma once

#include "kernels/math/fields.h"

namespace seamoon::kernels {

// Writes y or, given dy, the gradient dx.
struct Orthogonalise {
  FieldLayout layout;
  Matrix x;
  Matrix dy;  // optional
  Matrix out;

  using Square = double[kMaxFields][kMaxFields];
  struct Shared {
    Square xx, dyx;                     // <x_k, x_l> and <dy_k, x_l>
    Square mix;                         // T
    double inverse_square[kMaxFields];  // 1 / |q_k|^2
    Square along;                       // <dy_k, q_j> / |q_j|^2 for j < k, mirrored
    Square from_x;                      // dx = T^T dy + from_x * x
  };

  [[nodiscard]] SEAMOON_PORTABLE int teams() const { return layout.rows.slots; }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int slot, Shared& shared) const {
    const int fields = layout.fields;
    const Sequence sequence = layout.inner(slot);
    const bool backward = dy.data != nullptr;
    team.template sums<2, double>(
        fields * fields, sequence.length,
        [&](int pair, int i, double (&sums)[2]) {
          const int row = sequence.first_row + i;
          for (int axis = 0; axis < 3; ++axis) {
            const double second = x.load(row, 3 * (pair % fields) + axis);
            sums[0] += second * x.load(row, 3 * (pair / fields) + axis);
            if (backward) sums[1] += second * dy.load(row, 3 * (pair / fields) + axis);
          }
        },
        [&](int pair, const double (&sums)[2]) {
          shared.xx[pair / fields][pair % fields] = sums[0];
          shared.dyx[pair / fields][pair % fields] = sums[1];
        });
    team.each(1, [&](int) {
      factorise(shared);
      if (backward) differentiate(shared);
    });
    layout.write(team, slot, out, [&](int i, int k) {
      Vec3 sum{};
      for (int l = 0; l < fields; ++l) {
        const double weight = backward ? shared.from_x[k][l] : shared.mix[k][l];
        sum = sum + static_cast<float>(weight) * load_vector(x, sequence.first_row + i, l);
        if (backward) {
          sum = sum +
                static_cast<float>(shared.mix[l][k]) * load_vector(dy, sequence.first_row + i, l);
        }
      }
      return sum;
    });
  }

 private:
  [[nodiscard]] SEAMOON_PORTABLE double inner(const double* a, const double* b) const {
    double sum = 0;
    for (int l = 0; l < layout.fields; ++l) sum += a[l] * b[l];
    return sum;
  }

  SEAMOON_PORTABLE void factorise(Shared& shared) const {
    for (int k = 0; k < layout.fields; ++k) {
      for (int l = 0; l < layout.fields; ++l) shared.mix[k][l] = l == k ? 1 : 0;
      for (int j = 0; j < k; ++j) {
        const double share = inner(shared.xx[k], shared.mix[j]) * shared.inverse_square[j];
        for (int l = 0; l <= j; ++l) shared.mix[k][l] -= share * shared.mix[j][l];
      }
      // A field that depends on the earlier ones leaves nothing to project on.
      const double square = inner(shared.xx[k], shared.mix[k]);
      shared.inverse_square[k] = square > 1e-12 * shared.xx[k][k] ? 1 / square : 0;
    }
  }

  // dx = T^T (dy - along * q), which follows from differentiating <q_k, q_j> = 0.
  SEAMOON_PORTABLE void differentiate(Shared& shared) const {
    const int fields = layout.fields;
    for (int k = 0; k < fields; ++k) {
      shared.along[k][k] = 0;
      for (int j = 0; j < k; ++j) {
        shared.along[k][j] = inner(shared.dyx[k], shared.mix[j]) * shared.inverse_square[j];
        shared.along[j][k] = shared.along[k][j];
      }
    }
    for (int pair = 0; pair < fields * fields; ++pair) {
      const int k = pair / fields, l = pair % fields;
      double sum = 0;
      for (int m = 0; m < fields; ++m) {
        for (int j = 0; j < fields; ++j)
          sum += shared.mix[m][k] * shared.along[m][j] * shared.mix[j][l];
      }
      shared.from_x[k][l] = -sum;
    }
  }
};

}  // namespace seamoon::kernels
