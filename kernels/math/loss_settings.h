#pragma once

namespace seamoon {

// The most vector fields that a sequence may have: the loss tries K! * 2^(K-1) matchings.
inline constexpr int kMaxFields = 5;

struct LossSettings {
  float modes_weight = 1;
  float torque_weight = 0;
  bool allow_permutations = true;
  bool allow_reflections = true;
  bool allow_sign_flip = true;
  bool reweight_centrality = false;

  bool operator==(const LossSettings&) const = default;
};

}  // namespace seamoon
