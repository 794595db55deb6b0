#include <gmock/gmock.h>

#include <set>

#include "engine/io/text.h"
#include "seamoon/data/name_list.h"
#include "tests/support/files.h"
#include "tests/support/tables.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

constexpr const char* kHeader = "name_file,nb_members,ref_len,rmsd_max,ref_%var_1st,ref_col_1st\n";

class Split : public ::testing::Test {
 protected:
  [[nodiscard]] Outcome run(const std::string& table, const char* seed = "0") const {
    write_file(folder / "stats.csv", table);
    return run_seamoon({"split", "stats.csv", "-o", "out", "--seed", seed}, folder.path());
  }

  [[nodiscard]] std::vector<std::string> list(const std::string& name) const {
    const std::string text = read_text(folder / "out" / (name + ".txt"));
    const auto lines = lines_of(text);
    return {lines.begin(), lines.end()};
  }

  Scratch folder;
};

TEST_F(Split, EachFilterKeepsItsBound) {
  const Outcome outcome =
      run(kHeader + std::string("A_A,5,30,2.0,0.8,0.4\nB_B,5,1000,2,0.8,0.012\n"
                                "C_C,9,100,3,1,1\nFEW_A,4,30,2,0.8,0.4\n"
                                "SHORT_A,5,29,2,0.8,0.9\nLONG_A,5,1001,2,0.8,0.4\n"
                                "STIFF_A,5,30,1.999,0.8,0.4\nMIXED_A,5,30,2,0.799,0.4\n"
                                "LOCAL_A,5,30,2,0.8,0.399\nSTILL_A,5,30,2,nan,NA\n"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(list("all"), UnorderedElementsAre("A_A", "B_B", "C_C"));
  for (const char* set : {"train", "val", "test"}) EXPECT_EQ(list(set).size(), 1);
  EXPECT_THAT(outcome.err, HasSubstr("1 left out: under 5 members"));
}

TEST_F(Split, ReferencesStayTogetherWhateverTheOrderOfTheRows) {
  std::string forward, backward;
  for (int row = 0; row < 300; ++row) {
    const std::string line = fmt::format("P{}_R{},5,100,3,0.9,0.5\n", row % 100, row / 100);
    forward += line;
    backward.insert(0, line);
  }
  ASSERT_EQ(run(kHeader + forward).status, 0);
  for (const auto& [set, proteins] : {std::pair{"train", 70U}, {"val", 15U}, {"test", 15U}}) {
    std::set<std::string> firsts;
    for (const std::string& name : list(set)) firsts.insert(name.substr(0, name.find('_')));
    EXPECT_EQ(firsts.size(), proteins);
    EXPECT_EQ(list(set).size(), 3 * proteins);
    EXPECT_THAT(list(set + std::string("_1ref")),
                AllOf(::testing::SizeIs(proteins), ::testing::Each(::testing::EndsWith("_R0"))));
  }
  const auto same = ::testing::UnorderedElementsAreArray(list("test"));
  ASSERT_EQ(run(kHeader + backward).status, 0);
  EXPECT_THAT(list("test"), same);
  ASSERT_EQ(run(kHeader + forward, "1").status, 0);
  EXPECT_THAT(list("test"), ::testing::Not(same));
}

TEST_F(Split, BadRowsAreListedAndTheGoodOnesKept) {
  const Outcome outcome =
      run("Collections, May\r\nref_len;name_file;nb_members;rmsd_max;ref_.var_1st;ref_col_1st\r\n"
          "100;A_A;5;2,125;0,9;0,5\r\n100;B_B;5;3;90;0,5\r\n100;C_C;5\r\n100;A_A;5;3;1;1\r\n");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("line 4: ref_.var_1st '90'"),
                                 HasSubstr("line 5: rmsd_max is missing"),
                                 HasSubstr("line 6: an earlier row has the name A_A")));
  EXPECT_THAT(list("train"), UnorderedElementsAre("A_A"));

  EXPECT_THAT(run(kHeader + std::string("D_D,2,100,3,1,1\n")).err,
              HasSubstr("none of its 1 collections"));
  EXPECT_THAT(list("train"), UnorderedElementsAre("A_A"));
}

TEST_F(Split, ReadsThePublishedTables) {
  NEEDS_SHARED_DATA();
  // All pass but five, which the authors took into the test set from a benchmark.
  ASSERT_EQ(run(read_text(shared_path("published/utils/splits/stats_weighted.csv"))).status, 0);
  EXPECT_EQ(list("all").size(), 17136);
  ASSERT_EQ(run(read_text(shared_path("published/utils/splits/stats_test.csv"))).status, 0);
  EXPECT_EQ(list("all").size(), 1116);
}

TEST_F(Split, AnyNameComesBackFromItsList) {
  std::string table = kHeader;
  for (const char* cell : {R"("#a")", R"("b,c")", R"("""d")", "'=e"}) {
    table += cell + std::string(",5,100,3,1,1\n");
  }
  ASSERT_EQ(run(table).status, 0);
  EXPECT_THAT(read_name_list(folder / "out/all.txt"),
              UnorderedElementsAre("#a", "b,c", "\"d", "=e"));
}

TEST_F(Split, WarnsOfTrainedProteinsInANewSplitAndKeepsEditedLists) {
  std::string table = kHeader;
  for (int i = 0; i < 40; ++i) table += fmt::format("P{}_R,5,100,3,1,1\n", i);
  ASSERT_EQ(run(table).status, 0);
  EXPECT_THAT(run(table).err, ::testing::Not(HasSubstr("earlier")));
  EXPECT_THAT(run(table, "1").err, HasSubstr("were in the earlier train.txt"));
  write_file(folder / "out/test.txt", "mine\n");
  EXPECT_THAT(run(table).err, HasSubstr("test.txt is there already"));
  EXPECT_THAT(list("test"), UnorderedElementsAre("mine"));
}

}  // namespace
}  // namespace seamoon::testing
