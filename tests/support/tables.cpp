#include "tests/support/tables.h"

#include <sstream>

#include "engine/io/table.h"
#include "engine/io/text.h"
#include "tests/support/files.h"

namespace seamoon::testing {
namespace {

// The lowest NSSE in `column` of the rows of one prediction: one row, or its four orientations.
double written_nsse(const Path& losses, const std::string& prediction, const std::string& column,
                    bool torque) {
  std::vector<double> values;
  for (const Record& row : read_records(losses)) {
    if (row.text("mode_name").starts_with("pred_" + prediction))
      values.push_back(row.number(column));
  }
  require(values.size() == (torque ? 4U : 1U), "{} has {} rows for prediction {}", losses.string(),
          values.size(), prediction);
  return std::ranges::min(values);
}

}  // namespace

const std::string& Record::text(const std::string& title) const {
  require(cells.contains(title), "a row has no '{}'", title);
  return cells.at(title);
}

double Record::number(const std::string& title) const {
  const std::optional<double> value = parse_number<double>(text(title));
  if (!value) fail("{} '{}' is not a number", title, text(title));
  return *value;
}

std::vector<Record> read_records(const Path& path) {
  const std::vector<TableRow> rows = parse_table(read_text(path));
  const std::vector<std::string>& titles = rows.at(0).cells;
  std::vector<Record> records(rows.size() - 1);
  for (std::size_t row = 1; row < rows.size(); ++row) {
    for (std::size_t column = 0; column < rows[row].cells.size(); ++column) {
      records[row - 1].cells[titles.at(column)] = rows[row].cells[column];
    }
  }
  return records;
}

std::vector<Record> reference_records(std::string_view table, std::string_view weights) {
  std::vector<Record> records = read_records(shared_path(fmt::format("reference/{}.tsv", table)));
  std::erase_if(records, [&](const Record& record) { return record.text("weights") != weights; });
  require(!records.empty(), "there is no reference for the weights {}", weights);
  return records;
}

void expect_reference_scores(const Path& folder, std::string_view weights, bool torque,
                             double tolerance) {
  std::map<std::string, double> best_nsse;
  for (const Record& want : reference_records("nsse", weights)) {
    const std::string& name = want.text("name");
    const double nsse = want.number(torque ? "nsse_best_of_4_torque" : "nsse");
    const Path losses = folder / (name + "_losses.csv");
    EXPECT_NEAR(written_nsse(losses, want.text("pred"), "gt_" + want.text("gt"), torque), nsse,
                tolerance)
        << name << ", prediction " << want.text("pred") << ", truth " << want.text("gt");
    double& best = best_nsse.try_emplace(name, nsse).first->second;
    best = std::min(best, nsse);
  }

  std::map<std::string, Record> summary;
  for (const Record& row : read_records(folder / "summary.csv")) summary[row.text("name")] = row;
  EXPECT_EQ(summary.size(), best_nsse.size());
  for (const Record& want : reference_records("proteins", weights)) {
    const std::string& name = want.text("name");
    EXPECT_NEAR(summary[name].number("best_nsse"), best_nsse.at(name), tolerance) << name;
    for (const char* column :
         {"length", "rmsip", "collectivity_0", "collectivity_1", "collectivity_2"}) {
      EXPECT_NEAR(summary[name].number(column), want.number(column), tolerance)
          << name << ' ' << column;
    }
  }
}

}  // namespace seamoon::testing
