#pragma once

#include <cstdint>
#include <string_view>

namespace seamoon {

// 32-bit FNV-1a: a short name for a text, the same on every machine. It resists no tampering.
constexpr std::uint32_t digest(std::string_view text) {
  std::uint32_t hash = 0x811C9DC5U;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x01000193U;
  return hash;
}

}  // namespace seamoon
