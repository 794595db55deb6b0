#include "seamoon/data/ledger.h"

#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/ranks.h"

namespace seamoon::testing {
namespace {

using ::testing::HasSubstr;

class Ledgers : public ::testing::Test {
 protected:
  [[nodiscard]] Ledger ledger(std::string_view source = "model") const {
    return {folder.path(), "infer", source};
  }
  [[nodiscard]] std::string error_of_writing(const char* name) const {
    return error_of([&] { ledger().write(folder / name, "new"); });
  }

  const Scratch folder;
  const Path lists = folder / ".seamoon/infer";
};

TEST_F(Ledgers, ReplaceAndRemoveOnlyTheirOwnUnchangedFiles) {
  for (const char* name : {"own", "edited", "linked", "emptied"})
    ledger().write(folder / name, "1");
  Ledger(folder.path(), "nma").write(folder / "nma's", "1");
  write_file(folder / "edited", "2");
  write_file(folder / "emptied", "");
  write_file(folder / "foreign", "1");
  remove(folder / "linked");
  create_symlink(folder / "foreign", folder / "linked");
  for (const char* name : {"edited", "foreign", "nma's", "linked"}) {
    EXPECT_THAT(error_of_writing(name), HasSubstr(name + std::string(" is there already")));
    ledger().remove(folder / name);
    EXPECT_EQ(read_text(folder / name).size(), 1) << name;
  }
  EXPECT_EQ(error_of_writing("emptied"), "");
  EXPECT_EQ(error_of_writing("own"), "");
  ledger().remove(folder / "own");
  EXPECT_FALSE(exists(folder / "own"));
}

TEST_F(Ledgers, WriteAllFilesOrNoneAndLeaveNoHiddenOne) {
  write_file(folder / "b", "theirs");
  const std::vector<Ledger::File> files{{folder / "a", "1"}, {folder / "b", "2"}};
  EXPECT_THAT(error_of([&] { ledger().write(files); }), HasSubstr("b is there already"));
  const auto writer = [](const Path& path) { write_file(path, "1"); };
  EXPECT_THAT(error_of([&] { ledger().write_with(folder / "b", writer); }),
              HasSubstr("b is there already"));
  EXPECT_THAT(error_of([&] { ledger().write_with(folder / "absent/c", writer); }),
              HasSubstr("absent/c: cannot write"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_F(Ledgers, KnowTheFilesOfARunThatHasNotEnded) {
  const Ledger early = ledger(), unfinished = ledger();
  early.write(folder / "a", "1");
  early.require_free(folder / "a");  // it has now read all the lists that there are
  unfinished.write(folder / "b", "1");
  ledger().close();
  unfinished.write(folder / "c", "1");
  EXPECT_EQ(error_of([&] { early.write(folder / "b", "2"); }), "");
  EXPECT_EQ(error_of_writing("c"), "");
}

TEST_F(Ledgers, RemarkOnFilesFromAnotherSourceWhileAnyRemain) {
  for (const char* name : {"a", "b", "c", "d"}) ledger("old").write(folder / name, "1");
  ledger().write(folder / "a", "2");
  EXPECT_THAT(ledger().close(), HasSubstr("also has 3 files from another model"));
  ledger().write(folder / "b", "1");
  remove(folder / "c");
  EXPECT_THAT(ledger().close(), ::testing::EndsWith("such as d"));
  ledger().write(folder / "d", "2");
  EXPECT_EQ(ledger().close(), "");
}

TEST_F(Ledgers, EndAsTheSameListOnAnyNumberOfRanks) {
  std::vector<Path> first;
  for (const int count : {1, 3, 2}) {
    for (const char* content : {"earlier", "final"}) {
      on_ranks(count, [&](const Ranks& ranks) {
        const Ledger own = ledger(content);
        for (int n = ranks.rank(); n < 20; n += count)
          own.write(folder / std::to_string(n), content);
        EXPECT_EQ(own.close(ranks), "");
      });
    }
    if (first.empty()) first = files_in(lists);
    EXPECT_EQ(files_in(lists), first);
  }
  ASSERT_EQ(first.size(), 1);
  EXPECT_EQ(std::ranges::count(read_text(first[0]), '\n'), 1 + 20);
}

TEST_F(Ledgers, ADamagedListCostsNoFile) {
  ledger().write(folder / "a", "1");
  const Path list = files_in(lists).at(0);
  const std::string whole = read_text(list);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    write_file(list, whole.substr(0, size));
    EXPECT_THAT(error_of_writing("a"), HasSubstr("is there already")) << size;
  }
  write_file(list, std::string(whole).insert(whole.find('\n'), "\n\n \nx"));
  EXPECT_EQ(error_of_writing("a"), "");
  EXPECT_EQ(ledger().close(), "");
}

TEST_F(Ledgers, RemarkOnTheFilesOfARunThatHasNotEnded) {
  ledger().write(folder / "a", "1");
  const Ledger killed = ledger("other");
  for (const char* name : {"a", "b"}) killed.write(folder / name, "2");
  EXPECT_THAT(ledger().close(), HasSubstr("also has 2 files from another model"));
  killed.write(folder / "c", "2");
  EXPECT_EQ(error_of_writing("c"), "");
}

TEST_F(Ledgers, AnEarlierTableGoesWithTheFirstNewFileUnlessEdited) {
  for (const char* name : {"table", "edited"}) ledger().write(folder / name, "1");
  const Ledger next = ledger();
  for (const char* name : {"table", "edited"}) next.reserve_table(folder / name);
  EXPECT_TRUE(exists(folder / "table"));
  write_file(folder / "edited", "2");
  next.write(folder / "a", "1");
  EXPECT_FALSE(exists(folder / "table"));
  EXPECT_TRUE(exists(folder / "edited"));
  next.write(folder / "table", "1");
  next.write(folder / "b", "1");
  EXPECT_TRUE(exists(folder / "table"));
}

TEST_F(Ledgers, AreAsOpenToOtherUsersAsTheirFolder) {
  using std::filesystem::perms;
  constexpr perms kLikeTmp = perms::all | perms::sticky_bit;
  permissions(folder.path(), kLikeTmp);
  ledger().write(folder / "a", "1");
  EXPECT_EQ(status(lists.parent_path()).permissions(), kLikeTmp);
  EXPECT_EQ(status(lists).permissions(), kLikeTmp);
}

TEST_F(Ledgers, NeitherTrustNorRemoveAListOfAnotherFormat) {
  ledger().write(folder / "a", "1");
  const Path list = files_in(lists).at(0);
  const std::string newer = read_text(list).replace(0, 8, "ledger 2");
  write_file(list, newer);
  EXPECT_THAT(error_of_writing("a"), HasSubstr("is there already"));
  ledger().close();
  EXPECT_EQ(read_text(list), newer);
}

TEST_F(Ledgers, KnowTheFilesOfFormat1) {
  copy(source_file("tests/data/results1"), folder.path(), std::filesystem::copy_options::recursive);
  Ledger(folder.path(), "nma").write(folder / "helix_A_mode_0.txt", "new");
  EXPECT_EQ(read_text(folder / "helix_A_mode_0.txt"), "new");
}

}  // namespace
}  // namespace seamoon::testing
