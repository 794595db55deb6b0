#include "seamoon/data/receipt.h"

#include <gmock/gmock.h>

#include "tests/support/files.h"

namespace seamoon::testing {
namespace {

class Receipts : public ::testing::Test {
 protected:
  void SetUp() override {
    Receipt first = receipt("source");
    first.write("a/one", "1");
    first.write("two", "2");
    first.commit(kept);
  }

  [[nodiscard]] Receipt receipt(std::string_view source) const {
    return {folder / "receipts/task", folder / "out", source, Ledger(folder / "out", "test")};
  }

  const Scratch folder;
  const std::string kept = std::string("\n\n\0\r", 4);
};

TEST_F(Receipts, HoldOnlyUnchangedFilesOfTheSameSource) {
  EXPECT_EQ(receipt("source").kept(), kept);
  EXPECT_TRUE(receipt("source").holds("a/one"));
  EXPECT_FALSE(receipt("source").holds("three"));
  EXPECT_FALSE(receipt("other").holds("a/one"));
  EXPECT_EQ(receipt("other").kept(), "");
  write_file(folder / "out/a/one", "9");
  EXPECT_FALSE(receipt("source").holds("a/one"));
  EXPECT_TRUE(receipt("source").holds("two"));
}

TEST_F(Receipts, AnotherSourceRemovesTheOldFilesButNotEditedOnes) {
  write_file(folder / "out/two", "edited");
  Receipt second = receipt("other");
  EXPECT_TRUE(exists(folder / "out/a/one")) << "nothing goes before there is a new result";
  second.write("three", "3");
  second.commit();
  EXPECT_FALSE(exists(folder / "out/a/one"));
  EXPECT_EQ(read_text(folder / "out/two"), "edited");
  EXPECT_TRUE(receipt("other").holds("three"));
}

TEST_F(Receipts, WhatAStoppedRunWroteIsNotInTheNextOnesWay) {
  for (const char* source : {"other", "other", "third"}) {
    Receipt stopped = receipt(source);
    stopped.require_free({"two", "new"});
    stopped.write("two", source);
    stopped.write("new", source);
  }
  receipt("fourth").discard();
  EXPECT_EQ(error_of([&] { receipt("fourth").require_free({"two", "new"}); }), "");
}

TEST_F(Receipts, ANameWhoseFileWasRemovedIsTheUsersAgain) {
  receipt("other").commit();
  EXPECT_TRUE(receipt("other").holds_all());
  write_file(folder / "out/two", "theirs");
  EXPECT_THAT(error_of([&] { receipt("other").require_free({"two"}); }),
              ::testing::HasSubstr("two is there already"));
}

TEST_F(Receipts, NoneRemovesAFileOutsideItsFolder) {
  Receipt stray = receipt("source");
  stray.write("../outside", "x");
  stray.commit();
  receipt("other").discard();
  EXPECT_TRUE(exists(folder / "outside"));
  EXPECT_FALSE(exists(folder / "out/two"));
}

TEST_F(Receipts, OneThatIsCutOrChangedAnywhereCountsAsNone) {
  const std::string whole(map_file(folder / "receipts/task").bytes());
  for (std::size_t at = 0; at < whole.size(); ++at) {
    write_file(folder / "receipts/task", whole.substr(0, at));
    EXPECT_FALSE(receipt("source").is_current()) << at;
    write_file(folder / "receipts/task", std::string(whole).replace(at, 1, "~"));
    EXPECT_FALSE(receipt("source").is_current()) << at;
  }
}

TEST_F(Receipts, OneOfFormat1StillNamesItsFiles) {
  const Path old = folder / "old";
  copy(source_file("tests/data/results1"), old, std::filesystem::copy_options::recursive);
  ASSERT_TRUE(exists(old / "helix_A_mode_0.txt"));
  Receipt(old / ".receipts/helix_A", old, "new", Ledger(old, "nma")).discard();
  EXPECT_FALSE(exists(old / "helix_A_mode_0.txt"));
}

}  // namespace
}  // namespace seamoon::testing
