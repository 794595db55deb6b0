// Tables and motions as the program writes them, and the right scores of the published samples.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/program.h"

namespace seamoon::testing {

// One row of a CSV or TSV file, by the titles in its header.
struct Record {
  std::map<std::string, std::string> cells;

  [[nodiscard]] const std::string& text(const std::string& title) const;
  [[nodiscard]] double number(const std::string& title) const;
};

std::vector<Record> read_records(const Path& path);

// The rows of `reference/{table}.tsv` for the weights "ProstT5_5ref" or "ProstT5".
std::vector<Record> reference_records(std::string_view table, std::string_view weights);

// Checks every NSSE, RMSIP and collectivity that `evaluate` wrote into `folder` for the seven
// published samples against those tables.
void expect_reference_scores(const Path& folder, std::string_view weights, bool torque,
                             double tolerance = 1e-3);

}  // namespace seamoon::testing
