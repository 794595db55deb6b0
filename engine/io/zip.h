// Zip archives. Only those without compression are read, which is what PyTorch writes.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace seamoon {

// Each member's content, as a view of `archive`. Checksums are not verified.
std::map<std::string, std::string_view> zip_members(std::string_view archive);

enum class Compression : bool { none, deflate };

using ZipMembers = std::vector<std::pair<std::string, std::string_view>>;

// Hands the archive to `append` a member at a time. Each one's content starts on a multiple of 64
// bytes.
void write_zip(const ZipMembers& members, Compression compression,
               const std::function<void(std::string_view)>& append);
std::string to_zip(const ZipMembers& members, Compression compression = Compression::none);

}  // namespace seamoon
