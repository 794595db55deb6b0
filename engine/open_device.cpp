#include "engine/open_device.h"

namespace seamoon {
bool is_device_name(std::string_view) { return true; }
}  // namespace seamoon
