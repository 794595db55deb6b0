// The libraries and programs that only some commands need.
#pragma once

namespace seamoon::tools {

// A line for each: what needs it, and whether it loads or starts here.
void print_optional_parts();

}  // namespace seamoon::tools
