#include <gmock/gmock.h>

#include "engine/io/table.h"
#include "engine/random.h"
#include "seamoon/evaluate/scores.h"
#include "tests/support/browser.h"
#include "tests/support/tables.h"
#include "tests/support/viewers.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;

constexpr const char* kScipy = "/usr/lib/python3/dist-packages/scipy";
constexpr const char* kHistory =
    "epoch,train_loss,validation_loss,learning_rate,seconds,residues_per_second\n"
    "1,2.9,2.8,0.01,1,100\n2,2.5,2.6,0.01,3,200\n3,2.25,2.6,0.001,1,300\n";

Words joined(Words first, const Words& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

Outcome report(const Scratch& folder, const Words& arguments) {
  return run_seamoon(joined({"report", "-o", "out"}, arguments), folder.path());
}

// Proteins p0, p1, ..., with errors that are multiples of `step`.
std::string made_up_pairs(int proteins, double lowest, double step, std::uint64_t seed) {
  Random random(seed);
  std::string text = "prot,pred,gt,err\n";
  for (int row = 0; row < 3 * proteins; ++row) {
    const double error = step * std::floor(random.uniform(static_cast<float>(lowest), 1) / step);
    text += fmt::format("p{},{},{},{:.8f}\n", row / 3, row % 3 + 1, 3 - row % 3, error);
  }
  return text;
}

void write_made_up_splits(const Path& folder, int proteins) {
  Random random(9);
  std::string stats = "name_file,ref_len,tm,id\n", collectivity = "gt1;gt2;gt3\n";
  std::string domains = "prot;topology\n", counts = "topology;nb\n";
  const auto share = [&] { return random.uniform(0, 1); };
  for (int i = 0; i < proteins; ++i) {
    stats += fmt::format("p{},{},{},{}\n", i, 30 + random.below(50), share(), share());
    collectivity += fmt::format("p{};{};{};{}\n", i, share(), share(), share());
    domains += fmt::format("p{};1.10.{}\n", random.below(proteins) / 2, random.below(30));
  }
  for (int i = 0; i < 25; ++i) counts += fmt::format("1.10.{};{}\n", i, 1 + random.below(500));
  make_directories(folder);
  write_file(folder / "stats_test.csv", stats);
  write_file(folder / "coll_test.csv", collectivity);
  write_file(folder / "cath_test_all.csv", domains);
  write_file(folder / "cath_train_topol_stats.csv", counts);
}

Words published_methods() {
  Words methods;
  for (const auto& [label, file] : {std::pair{"ESM-2", "esm_test_3v3_1ref"},
                                    {"ESM-2 x5", "esm_test_3v3_5ref"},
                                    {"ESM3", "esm3_test_3v3_1ref"},
                                    {"ESM3 x5", "esm3_test_3v3_5ref"},
                                    {"ProstT5", "t5_test_3v3_1ref"},
                                    {"ProstT5 x5", "t5_test_3v3_5ref"},
                                    {"Normal modes", "nolb_hopma"}}) {
    methods.push_back(
        fmt::format("{}={}/{}.csv", label, shared_path("published/utils/results").string(), file));
  }
  return methods;
}

// How many rows of each table SciPy agrees with.
std::string check_with_scipy(const Scratch& folder, const Path& splits, const Words& methods) {
  const Outcome made = report(folder, joined({"--splits", splits}, methods));
  EXPECT_EQ(made.status, 0) << made.err;
  const Path script = source_file("tests/seamoon/report/check_with_scipy.py");
  const Outcome checked =
      run_program(kPython, joined({script, "out", splits}, methods), folder.path());
  EXPECT_EQ(checked.status, 0) << checked.err;
  return checked.out;
}

TEST(Report, ReproducesThePaperFromThePublishedTables) {
  NEEDS_SHARED_DATA();
  const Scratch folder;
  const Outcome outcome = report(
      folder, joined({"--splits", shared_path("published/utils/splits")}, published_methods()));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(read_text(folder / "out/success.csv"),
            "method,all,easy,intermediate,difficult\nESM-2,320,66,53,25\nESM-2 x5,348,68,58,21\n"
            "ESM3,416,70,66,43\nESM3 x5,436,73,75,41\nProstT5,439,84,76,29\n"
            "ProstT5 x5,452,86,77,37\nNormal modes,303,57,57,35\n");
  const Record folds = read_records(folder / "out/fold_regression.csv").at(5);
  EXPECT_EQ(folds.number("folds"), 252);
  EXPECT_NEAR(folds.number("rate"), 0.37, 0.005);
  EXPECT_THAT(read_text(folder / "out/cumulative.csv"),
              HasSubstr("\nProstT5 x5,easy,0.6,86,0.5\n"));
  const std::vector<Record> motions = read_records(folder / "out/random_motions.csv");
  EXPECT_EQ(motions.size(), 3 * 1121U);
  for (const Record& motion : motions) EXPECT_GT(motion.number("mean_nsse"), 0.9);
}

TEST(Report, AgreesWithScipyOnThePublishedTables) {
  NEEDS_SHARED_DATA();
  NEEDS_VIEWER(kScipy);
  EXPECT_EQ(check_with_scipy({}, shared_path("published/utils/splits"), published_methods()),
            "wilcoxon=42 agreement=42 bootstrap=21 enrichment=21 fold_regression=7 ");
}

TEST(Report, AgreesWithScipyOnSmallTiedAndUnequalSets) {
  NEEDS_VIEWER(kScipy);
  const Scratch folder;
  write_made_up_splits(folder / "splits", 300);
  write_file(folder / "a.csv", made_up_pairs(300, 0.1, 1e-8, 1));
  write_file(folder / "b.csv", made_up_pairs(50, 0.3, 1e-8, 2));
  write_file(folder / "c.csv", made_up_pairs(51, 0.2, 0.125, 3));
  write_file(folder / "d.csv", made_up_pairs(20, 0.1, 0.125, 4));
  write_file(folder / "e.csv", made_up_pairs(290, 0.5, 0.125, 5));
  EXPECT_EQ(
      check_with_scipy(folder, "splits", {"a=a.csv", "b=b.csv", "c=c.csv", "d=d.csv", "e=e.csv"}),
      "wilcoxon=20 agreement=20 bootstrap=15 enrichment=15 fold_regression=5 ");
}

TEST(Report, TakesTheTrueMotionsFromEvaluate) {
  NEEDS_SHARED_DATA();
  const Scratch folder;
  ASSERT_EQ(run_seamoon({"evaluate", "-o", folder.path()}, shared_path("published")).status, 0);
  const std::string scores = "ProstT5_5ref_2024-06-18_22-46-27";
  ASSERT_EQ(report(folder, {scores}).status, 0);
  EXPECT_THAT(read_text(folder / "out/success.csv"), HasSubstr('\n' + scores + ",3,,,\n"));
  EXPECT_THAT(read_text(folder / "out/index.html"),
              AllOf(HasSubstr("id=\"chance\""), Not(HasSubstr("summary.csv</code>"))));

  std::map<std::string, Words> published;
  for (const TableRow& row :
       parse_table(read_text(shared_path("published/utils/splits/coll_test.csv")))) {
    published[row.cells[0]] = row.cells;
  }
  const SampleFolder samples{shared_path("published/data_test/training_data"), "ProstT5"};
  const std::vector<Record> proteins = read_records(folder / "out/proteins.csv");
  EXPECT_EQ(proteins.size(), 7U);
  for (const Record& row : proteins) {
    const int gt = std::stoi(row.text("gt"));
    const GroundTruth truth = ground_truth(samples.load(row.text("prot"), {.true_motions = 3}), 3);
    EXPECT_NEAR(row.number("gt_collectivity"), collectivity(truth.motions.at(gt - 1)), 1e-6);
    // The authors' table is up to 0.002 from their own stored motions.
    EXPECT_NEAR(row.number("gt_collectivity"), std::stod(published.at(row.text("prot")).at(gt)),
                0.002);
  }
}

TEST(Report, ComparesRunsAndSaysWhatIsLeftOut) {
  const Scratch folder;
  make_directories(folder / "rate=0.01");
  write_file(folder / "rate=0.01/history.csv", kHistory);
  write_file(folder / "other.csv", "epoch;train_loss;validation_loss\n1;2,5;2,75\n");
  ASSERT_EQ(report(folder, {"--history", "Short=other.csv", "rate=0.01"}).status, 0);
  EXPECT_THAT(read_text(folder / "out/runs.csv"),
              ::testing::EndsWith("\nrate=0.01,3,2,2.6,2.25,5,200\nShort,1,1,2.75,2.5,,\n"));
  EXPECT_THAT(read_text(folder / "out/index.html"), HasSubstr("The analyses of scores."));

  write_file(folder / "a.csv", made_up_pairs(1, 0.7, 1e-8, 1));
  ASSERT_EQ(report(folder, {"a.csv"}).status, 0);
  EXPECT_FALSE(exists(folder / "out/runs.csv"));
  const std::string page = read_text(folder / "out/index.html");
  for (const char* remedy : {"stats_test.csv", "a second method", "coll_test.csv", "ref_len",
                             "cath_test_all.csv", "--history"}) {
    EXPECT_THAT(page.substr(page.find("id=\"left-out\"")), HasSubstr(remedy));
  }
  EXPECT_THAT(page, Not(::testing::ContainsRegex("[^a-z](nan|inf)[^a-z]")));
}

TEST(Report, LabelsFoldersOfOneNameByTheirParents) {
  const Scratch folder;
  for (const char* run : {"sweep/plain/seed-1", "sweep/wide/seed-1"}) {
    make_directories(folder / run);
    write_file(folder / run / "history.csv", kHistory);
  }
  ASSERT_EQ(report(folder, {"sweep/plain/seed-1/", "sweep/wide/seed-1"}).status, 0);
  EXPECT_THAT(read_text(folder / "out/runs.csv"),
              AllOf(HasSubstr("\nplain/seed-1,"), HasSubstr("\nwide/seed-1,")));
}

TEST(Report, ListsBadInputAndReportsTheRest) {
  const Scratch folder;
  write_file(folder / "a.csv", "prot,pred,gt,err\nx,1,1,0.5\nx,1,1,0.1\ny,0,1,0.1\nz,1,1,0.6\n");
  const Outcome outcome = report(folder, {"A=a.csv", "B=absent.csv"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("a.csv: line 3: this pair of x came before"),
                                 HasSubstr("a.csv: line 4: pred '0'"), HasSubstr("absent.csv")));
  EXPECT_THAT(read_text(folder / "out/rates.csv"),
              ::testing::EndsWith("\nA,all,2,1,0.5,0.55,0.55\n"));
  EXPECT_THAT(read_text(folder / "out/index.html"), HasSubstr("a.csv: line 4"));

  EXPECT_THAT(report(folder, {"A=a.csv", "A=a.csv"}).err,
              HasSubstr("two methods are labelled 'A'"));
  EXPECT_THAT(report(folder, Words(101, "a.csv")).err, HasSubstr("up to 100 methods"));
  EXPECT_THAT(report(folder, {"a.csv", "--splits", "out"}).err,
              HasSubstr("none of stats_test.csv"));
  EXPECT_EQ(report(folder, {}).status, 2);
}

TEST(Report, RefusesTopologiesThatASpreadsheetMadeDatesOf) {
  const Scratch folder;
  write_made_up_splits(folder / "splits", 4);
  write_file(folder / "a.csv", made_up_pairs(4, 0.1, 0.01, 1));
  write_file(folder / "splits/cath_test_all.csv", "prot;topology\np0;01.10.2008\np1;1.10.9\n");
  write_file(folder / "splits/cath_train_topol_stats.csv", "topology;nb\n3:40:50;7\n1.10.9;2\n");
  const Outcome outcome = report(folder, {"a.csv", "--splits", "splits"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("line 2: the topology '01.10.2008' has become a date"),
                                 HasSubstr("line 2: the topology '3:40:50' has become a date"),
                                 Not(HasSubstr("line 3"))));
}

TEST(Report, ReplacesNothingButAnEarlierReport) {
  for (const char* name : {"index.html", "folds.csv"}) {
    const Scratch folder;
    write_file(folder / "a.csv", made_up_pairs(2, 0, 1e-8, 1));
    make_directories(folder / "out");
    write_file(folder / "out" / name, "mine");
    const Outcome outcome = report(folder, {"a.csv"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(std::string(name) + " is there already"));
    EXPECT_EQ(files_in(folder / "out").size(), 1U);
    EXPECT_EQ(read_text(folder / "out" / name), "mine");
  }
}

TEST(Report, ShowsInChromiumAndKeepsLabelsAndNamesAsText) {
  NEEDS_VIEWER(kChromium);
  const std::string markup = R"(</title><script>alert(1)</script><img src=x>"'&amp;{}é)";
  const std::string formula = "=1+1";
  const Scratch folder;
  write_made_up_splits(folder / "splits", 100);
  write_file(folder / "a.csv", made_up_pairs(100, 0, 1e-8, 1) + "=A1,1,1,0.5\nx,1,1,<img>\n");
  write_file(folder / "b.csv", made_up_pairs(100, 0.2, 1e-8, 2) + "'=A1,1,1,0.25\n");
  write_file(folder / "history.csv", kHistory);
  const Outcome outcome = report(folder, {markup + "=a.csv", formula + "=b.csv",
                                          markup + "=history.csv", "--splits", "splits"});
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_EQ(read_records(folder / "out/success.csv").at(0).text("method"), markup);
  EXPECT_THAT(read_text(folder / "out/proteins.csv"), HasSubstr("\n'=1+1,'=A1,,1,1,0.25,\n"));
  EXPECT_EQ(read_records(folder / "out/wilcoxon.csv").at(0).number("proteins"), 101);

  // The page forbids every script, so the test's own needs that lifted.
  std::string page = read_text(folder / "out/index.html");
  const std::string_view policy = "default-src 'none';";
  page.erase(page.find(policy), policy.size());
  write_file(folder / "open.html", page);
  const std::string log =
      use_in_chromium(folder / "open.html", "tests/seamoon/report/use_report.js");
  const std::string both = markup + " | " + formula + ';';
  const std::string sections =
      "sections=failures,success,cumulative,bootstrap,wilcoxon,agreement,collectivity,folds,chance,"
      "training,left-out;";
  for (const std::string& expected :
       Words{sections, "dead links=0;", "labels=" + both, "curves=" + both, "colours=2;",
             "err '<img>' is not a number;", "injected elements=0;", "marks outside=0;",
             "scrolls sideways=false;"}) {
    EXPECT_THAT(log, HasSubstr(expected));
  }
}

}  // namespace
}  // namespace seamoon::testing
