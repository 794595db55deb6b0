#include "seamoon/config.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/files.h"

namespace seamoon::testing {
namespace {

using ::testing::HasSubstr;

Config with(const std::vector<std::string>& overrides) { return parse_config("{}", overrides); }

TEST(Config, MissingKeysTakeThePapersValues) { EXPECT_EQ(parse_config("{}"), Config{}); }

TEST(Config, EveryKeyReachesItsFieldAndComesBack) {
  const Config want{{"s", "t", "v\"\\", 0.25, "l", 2, 99},
                    {"ESM", 7, {5, 4}, {2, 3}, 5, true, true},
                    {0.1F, 1e-7F, false, false, false, true},
                    {OptimiserKind::rmsprop, 3, 0.1, 9, 1e-5, 6, 0.5, 18446744073709551615U}};
  EXPECT_EQ(parse_config(R"({
    "Data": {"precomputed_path": "s", "training_split_path": "t", "validation_split_path": "v\"\\",
             "noise": 0.25, "log_dir": "l", "num_workers": 2, "max_length": 99},
    "Model_Configuration": {"emb_model": "ESM", "num_modes_pred": 5, "num_modes_gt": 5},
    "Loss": {"loss": "L1", "coeff_modes": 0.1, "coeff_torque": 1e-7, "allow_permutations": false,
             "allow_reflections": false, "allow_sign_flip": false, "reweight_centrality": true},
    "Head": {"head_selection": "ConvHead", "use_bn": true, "in_features": 7, "qr_reg": true,
             "kernel_sizes": [2, 3], "hidden_sizes": [5, 4]},  // comments are allowed
    "Training_Configuration": {"optimizer": "rmsprop", "batch_size": 3.0, "dropout": 0.1,
             "nb_epochs": 9, "learning_rate": 1e-5, "scheduler_step_size": 6, "scheduler_gamma": 0.5},
    "Misc": {"seed": 18446744073709551615}})"),
            want);
  EXPECT_EQ(parse_config(to_json(want)), want);
}

TEST(Config, OverridesAreReadAsTyped) {
  Config want;
  want.data.samples = "2024=b";
  want.data.log_dir = "7";
  want.model.widths = {8, 4};
  want.model.filter_sizes = {1, 3};
  want.model.batch_norm = true;
  want.training.dropout = 0.5;
  want.training.optimiser = OptimiserKind::sgd;
  EXPECT_EQ(with({"Data.precomputed_path=2024=b", "Data.log_dir=7", "Head.hidden_sizes=8,4",
                  "Head.kernel_sizes=[1, 3]", "Head.use_bn = True",
                  "Training_Configuration.dropout=.5", "Training_Configuration.optimizer=\"SGD\""}),
            want);
}

TEST(Config, KeysLeftOutFollowThoseGiven) {
  const std::string full = to_json({});
  EXPECT_EQ(parse_config(R"({"Model_Configuration": {"emb_model": "ESM3"}})").model.embedding_width,
            1536);
  EXPECT_EQ(parse_config(full, {"Model_Configuration.emb_model=ESM"}).model.embedding_width, 1280);
  EXPECT_EQ(with({"Head.in_features=9", "Model_Configuration.emb_model=ESM"}).model.embedding_width,
            9);
  EXPECT_EQ(parse_config(full, {"Model_Configuration.num_modes_pred=2"}).model.motions, 2);
  EXPECT_EQ(parse_config(full, {"Model_Configuration.num_modes_gt=4"}).model.motions, 4);
}

TEST(Config, RefusesBadValuesAndSuggestsTheNearestKey) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"Training_Configuration.learning_rat=1", "mean 'Training_Configuration.learning_rate'"},
      {"Head.dropout=0", "mean 'Training_Configuration.dropout'"},
      {"seed=1", "mean 'Misc.seed'"},
      {"Misc.seed", "expected Section.key=value"},
      {"Misc.seed=-1", "Misc.seed: expected a whole number, 0 or more, got -1"},
      {"Model_Configuration.num_modes_pred=6", "from 1 to 5"},
      {"Model_Configuration.emb_model=a/b", "file names"},
      {"Training_Configuration.dropout=1", "at least 0 and below 1"},
      {"Training_Configuration.dropout=0,8", "got \"0,8\""},
      {"Training_Configuration.batch_size=1.5", "a whole number"},
      {"Training_Configuration.nb_epochs=1e10", "a smaller number"},
      {"Training_Configuration.learning_rate=nan", "expected a number"},
      {"Training_Configuration.optimizer=Lion", "Adam or AdamW or"},
      {"Loss.loss=L2", "expected L1"},
      {"Loss.coeff_modes=0", "nothing to learn"},
      {"Head.use_bn=1", "true or false"},
      {"Head.hidden_sizes=", "a list with a number for each layer"},
      {"Head.hidden_sizes=4,0,4", "from 1 to 65536"},
      {"Head.hidden_sizes=4,4", "has 2 layers, and Head.kernel_sizes has 3"}};
  for (const auto& bad : cases)
    EXPECT_THAT(error_of([&] { with({bad.first}); }), HasSubstr(bad.second));
}

TEST(Config, RefusesBadFilesByName) {
  const Scratch scratch;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{\n\"Misc\": {\"seed\": 1,}}", "not valid JSON: line 2"},
      {" \r\n", "it is empty"},
      {R"({"Misc": {"seed": 1, "seed": 2}})", R"("seed" is given twice)"},
      {R"({"Data": {"precomputed_path": "data\train"}})",
       "Data.precomputed_path: expected a path with /"},
      {"[]", "expected a JSON object"},
      {std::string(100000, '['), "the JSON nests too deeply"},
      {R"({"Misc": 8})", "Misc: expected a section"},
      {R"({"Mics": {"seed": 8}})", "unknown key 'Mics.seed'; did you mean 'Misc.seed'?"},
      {R"({"seed": 8})", "unknown key 'seed'"},
      {R"({"Model_Configuration": {"num_modes_pred": 2, "num_modes_gt": 3}})",
       "Model_Configuration.num_modes_gt is 3, and must equal num_modes_pred, 2"}};
  for (const auto& [text, cause] : cases) {
    write_file(scratch / "c.json", text);
    EXPECT_THAT(error_of([&] { read_config(scratch / "c.json"); }), HasSubstr("c.json: " + cause));
  }
}

TEST(Config, NamesTheLineAndTheSlipInWrongJson) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("noise": 1, })", "remove the comma"},
      {"“noise”: 1", "text needs straight double quotes"},
      {"'noise': 1", "text needs straight double quotes"},
      {R"("use_bn": True)", "write true and false in small letters"},
      {R"("noise": 0,25)", "write a number with a decimal point"},
      {"\"noise\":\xC2\xA0 1", "it has a no-break space"},
      {R"("log_dir": "C:\Users")", "write a path with /"},
      {R"("log_dir": "C:\users")", "write a path with /"},
      {"\"log_dir\": \"donn\xE9\x65s\"", "it is not UTF-8"},
      {R"("noise": 1 "max_length": 2)", "a comma is missing"},
      {R"("noise": 1)", "it ends before its brackets are closed"},
      {R"("noise": NaN)", "syntax error"}};
  for (const auto& wrong : cases) {
    EXPECT_THAT(error_of([&] { parse_config("{\r\n\"Data\": {\r\n  " + wrong.first + "\r\n"); }),
                HasSubstr(fmt::format("line 3, '{}': {}", wrong.first, wrong.second)));
  }
}

TEST(Config, ThePapersSixModelsDifferOnlyInTheirData) {
  const std::map<std::string, int> widths{{"ProstT5", 1024}, {"ESM", 1280}, {"ESM3", 1536}};
  for (const auto& [model, width] : widths) {
    for (const std::string references : {"", "_5ref"}) {
      const Config config =
          read_config(source_file(fmt::format("configs/{}{}.json", model, references)));
      EXPECT_EQ(config.model, (ModelConfig{.embedding_model = model, .embedding_width = width}));
      EXPECT_EQ(config.loss, LossSettings{});
      EXPECT_EQ(config.training, TrainingConfig{});
      EXPECT_EQ(config.data.training_list.ends_with("x5.csv"), !references.empty());
    }
  }
}

TEST(Config, ReadsThePublishedFiles) {
  NEEDS_SHARED_DATA();
  Config want;
  want.training.epochs = 50;
  EXPECT_EQ(read_config(shared_path("published/weights/config_ProstT5.json")), want);
  EXPECT_EQ(read_config(shared_path("published/weights/config_ESM.json")).model.embedding_width,
            1280);
}

}  // namespace
}  // namespace seamoon::testing
