// JSON that people write and edit: configurations and sweeps.
#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace seamoon {

// It takes comments, and at most 256 kB that nest 8 deep. A key that is given twice is an Error,
// and so is wrong syntax, with the line and the likely slip.
nlohmann::ordered_json parse_json(std::string_view text);

}  // namespace seamoon
