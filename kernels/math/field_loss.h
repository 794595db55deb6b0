// The loss between predicted and true vector fields that have no orientation, sign, order or scale
// (docs/training.md), with its gradient. After one pass of sums, all of it is 3x3 algebra.
#pragma once

#include "kernels/math/fields.h"
#include "kernels/math/svd3.h"

namespace seamoon::kernels {

// What is known of the point that a row stands for.
struct alignas(16) Site {
  Vec3 position;
  float weight;      // 0: the row does not count
  float centrality;  // 1 in the middle of the sequence, 0 at its ends
  float unused[3];
};

// Per sequence.
struct LossTerms {
  float total, modes, torque;
};

// One way to pair predictions with truths, with a sign for each pair.
struct Matching {
  unsigned truths;   // four bits per prediction
  unsigned negated;  // one bit per prediction

  [[nodiscard]] SEAMOON_PORTABLE int truth(int k) const { return (truths >> (4 * k)) & 15U; }
  [[nodiscard]] SEAMOON_PORTABLE float sign(int k) const {
    return ((negated >> k) & 1U) != 0 ? -1 : 1;
  }

  // So many consecutive numbers differ in their signs alone.
  static SEAMOON_PORTABLE int sign_count(int fields, const LossSettings& settings) {
    return settings.allow_sign_flip ? 1 << (fields - 1) : 1;
  }
  static SEAMOON_PORTABLE int count(int fields, const LossSettings& settings) {
    int count = sign_count(fields, settings);
    for (int n = 2; n <= fields && settings.allow_permutations; ++n) count *= n;
    return count;
  }

  // Number 0 pairs them in order and without signs. The first sign is always +.
  static SEAMOON_PORTABLE Matching number(int index, int fields, const LossSettings& settings) {
    const int signs = sign_count(fields, settings);
    Matching matching{0, static_cast<unsigned>(index % signs) << 1U};
    unsigned unpaired = 0x43210;
    int digits = index / signs;  // in the factorial number system
    for (int k = 0; k < fields; ++k) {
      const int shift = 4 * (digits % (fields - k));
      digits /= fields - k;
      matching.truths |= ((unpaired >> shift) & 15U) << (4 * k);
      unpaired = (unpaired & ((1U << shift) - 1)) | (unpaired >> (shift + 4) << shift);
    }
    return matching;
  }
};

struct FieldLoss {
  FieldLayout layout;
  LossSettings settings;
  Matrix prediction;
  Matrix truth;  // f32, of any scale; packed like the prediction, or a table
  bool truth_is_table;
  const Site* sites;  // a table
  LossTerms* terms;   // [slots]
  Matrix gradient;    // of the batch's mean total; optional

  // Sums over the rows that count. p is a centred prediction, g a truth, w the weight, C the site.
  struct FirstSums {
    Vec3 raw_prediction, position;
    float rows;
    float truth_square;  // |g|^2
  };
  struct SecondSums {
    float pp, gg;      // w |p|^2, w |g|^2
    float centrality;  // |g| * centrality
    Vec3 wp, wg;
    Mat3 lever;  // p C^T
  };
  // A prediction's gradient at a row is w * (by_truth * g + by_prediction * p) + turn x RC - mean.
  struct Slope {
    Mat3 by_truth;
    float by_prediction;
    Vec3 turn, mean;
  };

  struct Shared {
    FirstSums first[kMaxFields];
    SecondSums second[kMaxFields];
    Mat3 moments[kMaxFields * kMaxFields];  // w p_k g_l^T
    float agreement[120 << (kMaxFields - 1)];
    float attained;  // by some matching
    Matching matching;
    Mat3 rotation;
    Slope slopes[kMaxFields];
  };

  [[nodiscard]] SEAMOON_PORTABLE int teams() const { return layout.rows.slots; }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int slot, Shared& shared) const {
    const int fields = layout.fields;
    const Sequence sequence = layout.inner(slot);
    const Site* site = sites + sequence.table_row;
    const auto raw = [&](int k, int i) {
      return load_vector(prediction, sequence.first_row + i, k);
    };
    const auto p = [&](int k, int i) {
      return raw(k, i) - shared.first[k].raw_prediction / shared.first[k].rows;
    };
    const auto g = [&](int k, int i) {
      return load_vector(truth, (truth_is_table ? sequence.table_row : sequence.first_row) + i, k);
    };

    add_up(team, shared.first, fields, sequence.length, [&](int k, int i) {
      // This pass brings the rows into the cache, so no load waits for the weight.
      const Site here = site[i];
      const Vec3 gk = g(k, i), pk = raw(k, i);
      return here.weight == 0 ? FirstSums{} : FirstSums{pk, here.position, 1, dot(gk, gk)};
    });
    if (shared.first[0].rows == 0) {
      team.each(1, [&](int) { terms[slot] = {}; });
      if (gradient.data != nullptr)
        layout.write(team, slot, gradient, [](int, int) { return Vec3{}; });
      return;
    }
    add_up(team, shared.second, fields, sequence.length, [&](int k, int i) {
      const float w = site[i].weight;
      if (w == 0) return SecondSums{};
      const Vec3 pk = p(k, i), gk = g(k, i);
      return SecondSums{w * dot(pk, pk), w * dot(gk, gk), norm(gk) * site[i].centrality,
                        w * pk,          w * gk,          outer(pk, site[i].position)};
    });
    add_up(team, shared.moments, fields * fields, sequence.length, [&](int pair, int i) {
      const float w = site[i].weight;
      return w == 0 ? Mat3{} : outer(w * p(pair / fields, i), g(pair % fields, i));
    });

    const int matchings = Matching::count(fields, settings);
    const bool bounded = matchings > kFewMatchings;
    if (bounded) bound_agreements(team, matchings, shared);
    team.each(matchings, [&](int index) {
      if (bounded && shared.agreement[index] < shared.attained) return;
      shared.agreement[index] = align(Matching::number(index, fields, settings), shared).agreement;
    });
    team.each(1, [&](int) {
      shared.matching = leader(matchings, shared);
      shared.rotation = align(shared.matching, shared).rotation;
      terms[slot] = score(shared);
    });

    if (gradient.data == nullptr) return;
    const float share = 1 / static_cast<float>(layout.rows.header->whole_sequences);
    layout.write(team, slot, gradient, [&](int i, int k) {
      if (site[i].weight == 0) return Vec3{};
      const Slope& slope = shared.slopes[k];
      const Vec3 fit =
          slope.by_truth * g(shared.matching.truth(k), i) + slope.by_prediction * p(k, i);
      const Vec3 twist = cross(slope.turn, shared.rotation * site[i].position);
      return share * (site[i].weight * fit + twist - slope.mean);
    });
  }

 private:
  static constexpr int kFewMatchings = 32;

  [[nodiscard]] SEAMOON_PORTABLE Matching leader(int matchings, const Shared& shared) const {
    int best = 0;
    for (int index = 1; index < matchings; ++index) {
      if (shared.agreement[index] > shared.agreement[best]) best = index;
    }
    return Matching::number(best, layout.fields, settings);
  }

  // Five fields have 1,920 matchings. Most can be ruled out without an SVD.
  template <class Team>
  SEAMOON_PORTABLE void bound_agreements(Team& team, int matchings, Shared& shared) const {
    const int signs = Matching::sign_count(layout.fields, settings);
    team.each(matchings / signs, [&](int order) {
      const Matching positive = Matching::number(order * signs, layout.fields, settings);
      Mat3 parts[kMaxFields];
      SEAMOON_UNROLL
      for (int k = 0; k < kMaxFields; ++k)
        parts[k] = k < layout.fields ? paired_moments(positive, k, shared) : Mat3{};
      for (int sign = 0; sign < signs; ++sign) {
        const Matching matching{positive.truths, static_cast<unsigned>(sign) << 1U};
        Mat3 moments{};
        SEAMOON_UNROLL
        for (int k = 0; k < kMaxFields; ++k) moments = moments + matching.sign(k) * parts[k];
        shared.agreement[order * signs + sign] = agreement_bound(moments);
      }
    });
    team.each(1,
              [&](int) { shared.attained = align(leader(matchings, shared), shared).agreement; });
  }

  // Brings truth l to a squared norm of the number of rows.
  static SEAMOON_PORTABLE float truth_scale(int l, const Shared& shared) {
    const FirstSums& sums = shared.first[l];
    return sums.truth_square == 0 ? 0 : sqrtf(sums.rows / sums.truth_square);
  }

  [[nodiscard]] SEAMOON_PORTABLE Mat3 paired_moments(Matching matching, int k,
                                                     const Shared& shared) const {
    const int l = matching.truth(k);
    return matching.sign(k) * truth_scale(l, shared) * shared.moments[k * layout.fields + l];
  }

  [[nodiscard]] SEAMOON_PORTABLE BestRotation align(Matching matching, const Shared& shared) const {
    Mat3 moments{};
    for (int k = 0; k < layout.fields; ++k) moments = moments + paired_moments(matching, k, shared);
    return best_rotation(moments, settings.allow_reflections);
  }

  // Also fills in the slopes.
  SEAMOON_PORTABLE LossTerms score(Shared& shared) const {
    const float rows = shared.first[0].rows;
    const Mat3 rotation = shared.rotation;
    LossTerms sum{};
    for (int k = 0; k < layout.fields; ++k) {
      const int l = shared.matching.truth(k);
      const SecondSums &of_prediction = shared.second[k], &of_truth = shared.second[l];
      const float scale = truth_scale(l, shared);
      const Mat3 carry = shared.matching.sign(k) * scale * rotation;  // g' = carry * g
      const float gp = dot(carry, shared.moments[k * layout.fields + l]), pp = of_prediction.pp;
      const float inverse_pp = pp == 0 ? 0 : 1 / pp, fit = gp * inverse_pp;
      const float emphasis = settings.reweight_centrality ? scale * of_truth.centrality / rows : 1;
      sum.modes +=
          emphasis * (scale * scale * of_truth.gg - 2 * fit * gp + fit * (fit * pp)) / rows;

      const Mat3& lever = of_prediction.lever;
      const Vec3 arm =
          (cross(rotation.x, lever.x) + cross(rotation.y, lever.y) + cross(rotation.z, lever.z)) /
          rows;
      const Vec3 torque = fit * arm;
      sum.torque += dot(torque, torque);

      // The fit's own gradient, w (g' - 2 fit p) / pp, matters only to the torque.
      const float from_modes = -2 * settings.modes_weight * emphasis * fit / rows;
      const float from_fit = 2 * settings.torque_weight * dot(torque, arm) * inverse_pp;
      Slope& slope = shared.slopes[k];
      slope.by_truth = (from_modes + from_fit) * carry;
      slope.by_prediction = -fit * (from_modes + 2 * from_fit);
      slope.turn = 2 * settings.torque_weight * fit / rows * torque;
      slope.mean = (slope.by_truth * of_truth.wg + slope.by_prediction * of_prediction.wp +
                    cross(slope.turn, rotation * shared.first[k].position)) /
                   rows;
    }
    sum.total = settings.modes_weight * sum.modes + settings.torque_weight * sum.torque;
    return sum;
  }
};

}  // namespace seamoon::kernels
