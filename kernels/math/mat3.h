// Vectors and matrices in three dimensions.
#pragma once

#include <cmath>

#include "kernels/math/portable.h"

namespace seamoon::kernels {

struct Vec3 {
  float x, y, z;
};

SEAMOON_PORTABLE Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
SEAMOON_PORTABLE Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
SEAMOON_PORTABLE Vec3 operator*(float s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
SEAMOON_PORTABLE Vec3 operator/(Vec3 a, float s) { return {a.x / s, a.y / s, a.z / s}; }
SEAMOON_PORTABLE float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
SEAMOON_PORTABLE float norm(Vec3 a) { return sqrtf(dot(a, a)); }
SEAMOON_PORTABLE Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// By columns.
struct Mat3 {
  Vec3 x, y, z;

  static SEAMOON_PORTABLE Mat3 identity() { return {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}; }
};

SEAMOON_PORTABLE Mat3 operator+(const Mat3& a, const Mat3& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
SEAMOON_PORTABLE Mat3 operator*(float s, const Mat3& a) { return {s * a.x, s * a.y, s * a.z}; }
SEAMOON_PORTABLE Vec3 operator*(const Mat3& a, Vec3 b) { return b.x * a.x + b.y * a.y + b.z * a.z; }
SEAMOON_PORTABLE Mat3 operator*(const Mat3& a, const Mat3& b) {
  return {a * b.x, a * b.y, a * b.z};
}
SEAMOON_PORTABLE Mat3 outer(Vec3 a, Vec3 b) { return {b.x * a, b.y * a, b.z * a}; }
SEAMOON_PORTABLE float dot(const Mat3& a, const Mat3& b) {
  return dot(a.x, b.x) + dot(a.y, b.y) + dot(a.z, b.z);
}
SEAMOON_PORTABLE float determinant(const Mat3& a) { return dot(cross(a.x, a.y), a.z); }
SEAMOON_PORTABLE Mat3 transposed(const Mat3& a) {
  return {{a.x.x, a.y.x, a.z.x}, {a.x.y, a.y.y, a.z.y}, {a.x.z, a.y.z, a.z.z}};
}

}  // namespace seamoon::kernels
