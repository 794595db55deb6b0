#include "seamoon/proteins/protein.h"

#include <gmock/gmock.h>

#include "engine/io/table.h"
#include "tests/support/files.h"
#include "tests/support/program.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// "name:SEQUENCE;name:SEQUENCE"
std::string summary(const ProteinRecords& records) {
  std::string text;
  for (const Protein& protein : records.proteins) {
    text += (text.empty() ? "" : ";") + protein.name + ':' + protein.sequence;
  }
  return text;
}

ProteinRecords read_content(const std::string& file, std::string_view content) {
  const Scratch scratch;
  write_file(scratch / file, content);
  return read_proteins({scratch / file});
}

// A PDB line for an atom named CA at (x, 0, 0). `id` fills columns 17 to 27.
std::string atom(std::string_view id, double x, std::string_view record = "ATOM") {
  return fmt::format("{:6}    1  CA {:11}   {:8.3f}   0.000   0.000\n", record, id, x);
}

TEST(Proteins, EveryUntidyFileHasItsExpectedOutcome) {
  NEEDS_SHARED_DATA();
  const auto rows = parse_table(read_text(shared_path("inputs/expected.tsv")), "\t");
  ASSERT_GT(rows.size(), 20U);
  for (const TableRow& row : std::span(rows).subspan(1)) {
    SCOPED_TRACE(row.cells[0]);
    const Outcome outcome =
        run_seamoon({"inspect", row.cells[0], "--fasta"}, shared_path("inputs"));
    if (row.cells[1] == "refused") {
      EXPECT_EQ(outcome.status, 1);
      EXPECT_THAT(outcome.err, AllOf(HasSubstr(row.cells[0]), HasSubstr(row.cells[2])));
      continue;
    }
    std::string want = ">";
    for (const char c : row.cells[2]) want += c == ':' ? "\n" : c == ';' ? "\n>" : std::string{c};
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.out, want + '\n');
  }
}

TEST(Proteins, BadRecordsAreListedAndGoodOnesKept) {
  const ProteinRecords records =
      read_content("a.fa",
                   "stray\r>a one\rmk-v*\r>b\r>c\rMK*V\r>d\rMK5V\r>a\rMM\r>\rMM\r>gene\r"
                   "ATGGCTGACCAACTGACTGAAGAGCAGATTGCA\r> e\u00A0last\r 1 GG 2\r");
  EXPECT_EQ(summary(records), "a:MKV;e:GG");
  EXPECT_EQ(records.proteins[0].header, "a one");
  EXPECT_THAT(records.failures,
              ElementsAre(HasSubstr("a.fa: record 'stray' at line 1: this text comes before"),
                          HasSubstr("'b' at line 4: it has no residues"),
                          HasSubstr("'c' at line 5: it has a stop (*) at position 3"),
                          HasSubstr("'d' at line 7: after 2 residues, '5V'"),
                          HasSubstr("'a' at line 9: an earlier record"),
                          HasSubstr("line 11: it has no name"), HasSubstr("DNA or RNA")));
}

TEST(Proteins, TheLengthLimitIsExact) {
  const std::string longest(kLongestProtein, 'K');
  const auto records = read_content("a.fa", ">fits\n" + longest + "\n>long\nM" + longest);
  EXPECT_EQ(summary(records), "fits:" + longest);
  EXPECT_THAT(records.failures, ElementsAre(HasSubstr("50001 residues, and the limit is 50000")));
}

TEST(Proteins, LinesWithoutAHeaderAreOneSequenceOnlyIfTheyLookWrapped) {
  EXPECT_EQ(summary(read_content("p.txt", "MKVL\nAAGH\nKK\n")), "p:MKVLAAGHKK");
  EXPECT_THAT(read_content("p.txt", "MKV\nAAGHLL\nKK\n").failures,
              ElementsAre(HasSubstr("may be several sequences")));
}

TEST(Proteins, TablesAreReadByTheirHeader) {
  const auto records = read_content(
      "t.csv",
      "Export, 2 May\n\nAA Sequence;note;ID\n\"mkv\nll\";a,b;007\n;;empty\nGG;;two words\n");
  EXPECT_EQ(summary(records), "007:MKVLL;two words:GG");
  EXPECT_THAT(records.failures, ElementsAre(HasSubstr("'empty' at line 6: it has no residues")));
  EXPECT_THAT(read_content("t.csv", "a,MKV\nb,MKV\n").failures,
              ElementsAre(HasSubstr("'name' and 'sequence'")));
}

TEST(Proteins, AChainHasItsResiduesAndNoLigands) {
  const auto records = read_content(
      "s.pdb", "MODRES 1ABC XYZ A    2  TYR  MODIFIED\n" + atom(" HIE A   1", 0) +
                   atom(" XYZ A   2", 3.8, "HETATM") + atom("ASER A   2A", 7.6) +
                   atom("BPRO A   2A", 7.7) + atom(" QQQ A   3", 11.4, "HETATM") +
                   atom(" GLY B   1", 50) + atom(" GLU A 301", 30, "HETATM") +
                   atom(" SAM A 302", 40, "HETATM") + atom("  CA A 303", 41, "HETATM"));
  ASSERT_EQ(summary(records), "s_A:HYSX;s_B:G");
  const Chain chain = records.proteins[0].structure.value_or(Chain{});
  ASSERT_EQ(chain.residues.size(), 4U);
  EXPECT_EQ(chain.id, "A");
  EXPECT_EQ(chain.residues[1].name, "XYZ");
  EXPECT_EQ(chain.residues[2].number, 2);
  EXPECT_EQ(chain.residues[2].insertion_code, 'A');
  EXPECT_THAT(chain.residues[2].position, ElementsAre(7.6, 0, 0));
}

// Expression tags are numbered so.
TEST(Proteins, ResidueNumbersMayBeNegative) {
  const auto records = read_content(
      "s.pdb", atom(" HIS A-999", 0) + atom(" SER A  -1", 3.8) + atom(" MET A   0", 7.6));
  ASSERT_EQ(summary(records), "s_A:HSM");
  EXPECT_THAT(records.proteins[0].structure.value_or(Chain{}).residues,
              ElementsAre(Field(&Residue::number, -999), Field(&Residue::number, -1),
                          Field(&Residue::number, 0)));
}

TEST(Proteins, DamagedStructuresAreRefused) {
  const std::string first = atom(" ALA     1", 0), second = atom(" GLY     2", 3.8);
  EXPECT_EQ(summary(read_content("s.pdb", first + second)), "s:AG");
  EXPECT_THAT(read_content("s.pdb", first + second + "TER\n" + first).failures,
              ElementsAre(HasSubstr("residue 1 occurs twice")));
  EXPECT_THAT(read_content("s.pdb", first + second.substr(0, 50)).failures,
              ElementsAre(HasSubstr("s.pdb: line 2: columns 31 to 54")));
  EXPECT_THAT(read_content("s.cif", "data_s\nloop_\n_atom_site.id\n'1\n").failures,
              ElementsAre(HasSubstr("s.cif: line:4")));
  EXPECT_THAT(read_content("s.cif.gz", "\x1F\x8B\x08").failures,
              ElementsAre(HasSubstr("damaged or cut short")));
}

TEST(Proteins, ADamagedAtomLineNeverDropsOrChangesAResidue) {
  const std::string first = atom(" ALA A   1", 0), last = atom(" LYS A   3", 7.6);
  const std::string line = atom(" GLY A   2", 3.8).insert(54, "  1.00  0.00");
  const auto read = [&](const std::string& middle) {
    return read_content("s.pdb", first + middle + last);
  };
  for (const std::string& damaged :
       {"\033[32m" + line, ' ' + line, '\t' + line, "\xEF\xBB\xBF" + line, "12: " + line,
        "atom" + line.substr(4), "AT0M" + line.substr(4), line.substr(1), "TER" + line,
        line.substr(0, 60) + line, std::string(line).erase(8, 1), std::string(line).erase(18, 1),
        std::string(line).replace(14, 1, "\033"), std::string(line).insert(8, " ")}) {
    const ProteinRecords records = read(damaged);
    EXPECT_EQ(summary(records), "") << damaged;
    EXPECT_THAT(records.failures, ElementsAre(HasSubstr("s.pdb: line 2: "))) << damaged;
  }
  for (const std::string& harmless : {"REMARK " + line, '#' + line, "SIGATM" + line.substr(6),
                                      std::string("TITLE     ONE ATOM OF CA IN\n> 2 A\n")}) {
    EXPECT_EQ(summary(read(line + harmless)), "s_A:AGK") << harmless;
  }
  EXPECT_EQ(summary(read_content("s.pdb", "> 2 A\n" + first)), "s_A:A");
}

TEST(Proteins, AfterEndANewChainCountsAndAnotherFrameDoesNot) {
  const std::string first = atom(" ALA A   1", 0) + "END\n",
                    second = atom(" GLY B   1", 9) + "END\n";
  EXPECT_EQ(summary(read_content("s.pdb", first + second + first + second)), "s_A:A;s_B:G");
}

TEST(Proteins, WordsInATableDoNotPassForSequences) {
  const auto records = read_content(
      "t.csv", "name,sequence\na,None\nb, chain,MKVLAAGIDE\nc,MKV,a note without a title\nd,NaN\n");
  EXPECT_EQ(summary(records), "c:MKV");
  EXPECT_THAT(records.failures, ElementsAre(HasSubstr("'None' stands in place"),
                                            HasSubstr("line 3: it has more cells"),
                                            HasSubstr("'NaN' stands in place")));
}

TEST(Proteins, FilesFromWindowsCanBeJoined) {
  const std::string mark = "\xEF\xBB\xBF";
  EXPECT_EQ(summary(read_content("a.fa", mark + ">a\r\nMK\r\n" + mark + ">b\r\nVL")), "a:MK;b:VL");
}

TEST(Proteins, MmcifNeedsOnlyLabelsAndCoordinates) {
  std::string text = "data_s\nloop_\n";
  for (const char* column : {"label_atom_id", "label_comp_id", "label_asym_id", "label_seq_id",
                             "Cartn_x", "Cartn_y", "Cartn_z", "pdbx_PDB_model_num"}) {
    text += fmt::format("_atom_site.{}\n", column);
  }
  const auto records = read_content("s.cif", text +
                                                 "CA MET A 1 0 0 0 3\nCA LYS A 2 3.8 0 0 3\n"
                                                 "CA GLY B 1 ? 0 0 3\nCA VAL A 3 7.6 0 0 4\n");
  EXPECT_EQ(summary(records), "s_A:MK");
  EXPECT_THAT(records.failures, ElementsAre(HasSubstr("'s_B': residue 1 has a coordinate")));
}

TEST(Proteins, FoldersAndListsGiveEachFileOnce) {
  const Scratch scratch;
  make_directories(scratch / "in");
  write_file(scratch / "in/b.fa", ">b\nMK");
  write_file(scratch / "in/a.PDB", atom(" ALA A   1", 0));
  write_file(scratch / "in/._a.pdb", "resource fork");
  write_file(scratch / "in/notes.txt", "no protein");
  const auto folder = read_proteins({scratch / "in"});
  EXPECT_EQ(summary(folder), "a_A:A;b:MK");
  EXPECT_THAT(folder.failures, IsEmpty());

  write_file(scratch / "list.txt", "in/b.fa\r\n\r\nabsent.fa\r\nlist.txt\r\nin\r\n");
  const auto list = read_proteins({scratch / "list.txt"});
  EXPECT_EQ(summary(list), "b:MK;a_A:A");
  EXPECT_THAT(list.failures, ElementsAre(HasSubstr("absent.fa: cannot open")));
}

TEST(Proteins, ANameInATableMayStartWithAHash) {
  EXPECT_EQ(summary(read_content("t.csv", "name,seq\n#1,MKV\n# old, unused\n#note\nb,GG\n")),
            "#1:MKV;b:GG");
  EXPECT_EQ(summary(read_content("t.csv", "#;name;seq\n1;a;MKV\n")), "a:MKV");
}

}  // namespace
}  // namespace seamoon::testing
