// The finished pieces of a long job, in one file that only grows.
#pragma once

#include <fstream>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "engine/io/file.h"

namespace seamoon {

// A piece's `source` is a text that differs whenever the piece would. Threads may share a journal,
// but processes may not.
class Journal {
 public:
  struct Place {
    std::size_t offset, size;
  };

  // Keeps what a stopped run wrote, up to the first piece that is cut short or damaged. A file of
  // another format is started anew.
  explicit Journal(Path path);

  // Among the pieces of earlier runs.
  [[nodiscard]] std::optional<Place> find(std::string_view source) const;
  Place add(std::string_view source, std::string_view piece);
  [[nodiscard]] std::string read(Place place) const;

 private:
  Path path_;
  std::unordered_map<std::size_t, Place> earlier_;  // by the source's hash
  std::mutex mutex_;                                // guards what follows
  std::ofstream file_;
  std::size_t size_;
};

}  // namespace seamoon
