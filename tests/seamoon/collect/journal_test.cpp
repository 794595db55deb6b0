#include "seamoon/collect/journal.h"

#include <gtest/gtest.h>

#include "tests/support/files.h"

namespace seamoon::testing {
namespace {

std::string piece_of(const Journal& journal, std::string_view source) {
  const auto place = journal.find(source);
  return place ? journal.read(*place) : "absent";
}

TEST(Journal, KeepsThePiecesBeforeAnyCutOrDamageAndGoesOn) {
  const Scratch scratch;
  const Path path = scratch / "journal";
  Journal(path).add("a", "first");
  const std::size_t first_end = file_size(path);
  Journal(path).add("b", "second");
  EXPECT_EQ(piece_of(Journal(path), "b"), "second");
  const std::string whole(map_file(path).bytes());
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    for (const std::string& left : {whole.substr(0, at), damaged}) {
      write_file(path, left);
      Journal(path).add("c", "third");
      const Journal journal(path);
      EXPECT_EQ(piece_of(journal, "a"), at < first_end ? "absent" : "first") << at;
      EXPECT_EQ(piece_of(journal, "b"), "absent") << at;
      EXPECT_EQ(piece_of(journal, "c"), "third") << at;
    }
  }
}

TEST(Journal, KeepsEveryPieceOfFormat1) {
  const Scratch scratch;
  const Path stored = source_file("tests/data/results1/.collecting/journal");
  copy(stored, scratch / "journal");
  const Journal journal(scratch / "journal");
  EXPECT_EQ(map_file(scratch / "journal").bytes(), map_file(stored).bytes());
}

}  // namespace
}  // namespace seamoon::testing
