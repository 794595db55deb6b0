#include "engine/io/safetensors.h"

#include <fmt/ranges.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "engine/io/stored.h"
#include "engine/io/text.h"

namespace seamoon {
namespace {

using Json = nlohmann::json;

constexpr const char* kMetadataKey = "__metadata__";
constexpr std::size_t kSizeField = sizeof(std::uint64_t);

const Json& member(const Json& entry, const char* key, Json::value_t type) {
  const auto found = entry.find(key);
  require(found != entry.end() && found->type() == type, "'{}' is missing or malformed", key);
  return *found;
}

std::vector<std::int64_t> whole_numbers(const Json& entry, const char* key) {
  std::vector<std::int64_t> numbers;
  for (const Json& number : member(entry, key, Json::value_t::array)) {
    require(number.is_number_unsigned() && number.get<std::int64_t>() >= 0,
            "'{}' must hold whole numbers from 0", key);
    numbers.push_back(number.get<std::int64_t>());
  }
  return numbers;
}

// `unclaimed` is how many bytes of `values` no tensor has taken yet.
Tensor read_tensor(const MappedFile& file, std::string_view values, const Json& entry,
                   std::size_t& unclaimed) {
  const DType dtype = dtype_named(&StoredType::safetensors,
                                  member(entry, "dtype", Json::value_t::string).get<std::string>());
  Shape shape = whole_numbers(entry, "shape");
  const std::vector<std::int64_t> range = whole_numbers(entry, "data_offsets");
  const std::size_t bytes = checked_bytes(shape, dtype);
  require(range.size() == 2 && range[1] - range[0] == static_cast<std::int64_t>(bytes),
          "'data_offsets' do not span the {} bytes of its shape", bytes);
  require(range[1] <= std::ssize(values),
          "the file is truncated: the tensor ends at byte {} of the values, and there are {}",
          range[1], values.size());
  require(bytes <= unclaimed, "it overlaps another tensor");
  unclaimed -= bytes;
  return tensor_at(file, values.data() + range[0], std::move(shape), dtype);
}

Metadata read_metadata(const Json& entry) {
  Metadata metadata;
  require(entry.is_object() || entry.is_null(), "the metadata are malformed");
  for (const auto& [key, value] : entry.items()) {
    if (!value.is_string()) fail("the metadata '{}' are not text", excerpt(key));
    metadata[key] = value.get<std::string>();
  }
  take_version(metadata);
  return metadata;
}

TensorFile parse(const MappedFile& file) {
  std::string_view rest = file.bytes();
  require(rest.size() >= kSizeField, "truncated: the file has only {} bytes", rest.size());
  std::uint64_t header_size = 0;
  std::memcpy(&header_size, rest.data(), kSizeField);
  rest.remove_prefix(kSizeField);
  require(header_size <= rest.size(),
          "truncated, or not a safetensors file: the header claims {} bytes, and {} follow",
          header_size, rest.size());
  const Json header = Json::parse(rest.substr(0, header_size), nullptr, false);
  require(header.is_object(), "damaged, or not a safetensors file: the header is no JSON object");

  const std::string_view values = rest.substr(header_size);
  std::size_t unclaimed = values.size();
  TensorFile content;
  if (header.contains(kMetadataKey)) content.metadata = read_metadata(header[kMetadataKey]);
  for (const auto& item : header.items()) {
    if (item.key() == kMetadataKey) continue;
    content.tensors[item.key()] = about(
        excerpt(item.key()), [&] { return read_tensor(file, values, item.value(), unclaimed); });
  }
  require(unclaimed == 0, "damaged: {} bytes belong to no tensor", unclaimed);
  return content;
}

std::string json_string(const std::string& text) {
  try {
    return Json(text).dump();
  } catch (const Json::type_error&) {
    fail("'{}' is not UTF-8, which safetensors needs", excerpt(text));
  }
}

}  // namespace

TensorFile read_safetensors(const Path& path) {
  const MappedFile file = map_stored_file(path);
  return about(path.string(), [&] { return parse(file); });
}

void check_tensor_name(const std::string& name) {
  require(json_string(name) != json_string(kMetadataKey), "safetensors reserves the name '{}'",
          name);
}

std::string safetensors_header(std::span<const TensorEntry> entries, const Metadata& metadata) {
  std::vector<std::string> notes;
  for (const auto& [key, value] : with_version(metadata)) {
    notes.push_back(json_string(key) + ':' + json_string(value));
  }
  std::string header(kSizeField, '\0');
  header += fmt::format(R"({{"{}":{{{}}})", kMetadataKey, fmt::join(notes, ","));
  std::size_t offset = 0;
  for (const auto& [name, shape, dtype] : entries) {
    check_tensor_name(name);
    const std::size_t end = offset + checked_bytes(shape, dtype);
    header += fmt::format(R"(,{}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})",
                          json_string(name), stored_type(dtype).safetensors, fmt::join(shape, ","),
                          offset, end);
    offset = end;
  }
  header += '}';
  constexpr std::size_t kAlignment = 64;
  header.append((kAlignment - header.size() % kAlignment) % kAlignment, ' ');
  const std::uint64_t size = header.size() - kSizeField;
  std::memcpy(header.data(), &size, kSizeField);
  return header;
}

void write_safetensors(const Path& path, const TensorFile& file, Durable durable) {
  std::vector<TensorEntry> entries;
  entries.reserve(file.tensors.size());
  for (const auto& [name, tensor] : file.tensors) {
    entries.push_back({name, tensor.shape(), tensor.dtype()});
  }
  // The format allows no gaps: with the widest types first, every tensor is aligned.
  std::ranges::sort(entries, [](const TensorEntry& a, const TensorEntry& b) {
    return size_of(a.dtype) != size_of(b.dtype) ? size_of(a.dtype) > size_of(b.dtype)
                                                : a.name < b.name;
  });
  PendingFile out(path);
  out.append(about(path.string(), [&] { return safetensors_header(entries, file.metadata); }));
  for (const TensorEntry& entry : entries) {
    out.append(bytes_of(file.tensors.at(entry.name).to_host()));
  }
  out.commit(durable);
}

}  // namespace seamoon
