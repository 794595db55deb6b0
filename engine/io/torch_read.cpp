#include "engine/io/pickle.h"
#include "engine/io/stored.h"
#include "engine/io/text.h"
#include "engine/io/torch.h"
#include "engine/io/torch_names.h"
#include "engine/io/zip.h"

namespace seamoon {
namespace {

using namespace torch_names;
using pickle::Kind;
using pickle::Value;

bool is_allowed(std::string_view global) {
  constexpr std::array kNames{kTensor,     kParameter, kArray, kArrayOfNumpy2,
                              kArrayClass, kArrayType, kEncode};
  return std::ranges::count(kNames, global) > 0 ||
         std::ranges::count(kStoredTypes, global, &StoredType::torch) > 0;
}

std::vector<std::int64_t> integers(const Value& tuple) {
  std::vector<std::int64_t> numbers;
  for (const Value* item : tuple.as(Kind::sequence).items) {
    numbers.push_back(item->as(Kind::integer).integer);
  }
  return numbers;
}

const Value& state_of(const Value& object) {
  if (object.state == nullptr) fail("the pickle is damaged: an array lacks its content");
  return *object.state;
}

std::string bytes_in(const Value& value) {
  if (value.kind == Kind::bytes) return std::string(value.text);
  const std::string_view utf8 = value.as_call_of(kEncode).at(0).as(Kind::text).text;
  std::string bytes(utf8.size(), '\0');
  std::size_t count = 0;
  for (std::size_t i = 0; i < utf8.size(); ++i) {
    unsigned code = static_cast<unsigned char>(utf8[i]);
    if (code >= 0x80U && ++i < utf8.size()) code = (code << 6U) | (utf8[i] & 0x3FU);
    bytes[count++] = static_cast<char>(code);
  }
  bytes.resize(count);
  return bytes;
}

class Reader {
 public:
  explicit Reader(const MappedFile& file) : file_(file), allowance_(64 * file.size) {}

  TensorFile read() {
    require(!file_.bytes().starts_with('\x80'),
            "a bare pickle, or a file from before PyTorch 1.6; save it again with torch.save");
    require(file_.size >= 2, "truncated: the file has only {} bytes", file_.size);
    require(file_.bytes().starts_with("PK"), "not a PyTorch file, which is a zip archive");
    for (const auto& [name, content] : zip_members(file_.bytes())) {
      members_[name.substr(name.find('/') + 1)] = content;  // all lie in one folder
    }
    require(!members_.contains("byteorder") || member("byteorder") == "little",
            "its values are not little-endian");
    const pickle::Document document(member("data.pkl"), is_allowed);
    const Value& root = document.root();
    add_our_notes(root);
    add(root.kind == Kind::dict || root.kind == Kind::sequence ? "" : "value", root, 0);
    return std::move(content_);
  }

 private:
  [[nodiscard]] std::string_view member(const std::string& name) const {
    const auto found = members_.find(name);
    if (found == members_.end()) fail("the archive lacks '{}'", excerpt(name));
    return found->second;
  }

  // A pickle can refer to one value many times over, so work and memory are metered.
  void spend(std::size_t bytes) {
    require(bytes <= allowance_, "the pickle expands to far more than the file holds");
    allowance_ -= bytes;
  }

  void add_our_notes(const Value& root) {
    const Value* modules = root.state != nullptr ? root.state->find(kModuleNotes) : nullptr;
    const Value* notes = modules != nullptr ? modules->find(kOurNotes) : nullptr;
    if (notes != nullptr) add("", notes->as(Kind::dict), 0);
    take_version(content_.metadata);
  }

  static std::string text_of(const Value& value) {
    if (value.kind == Kind::boolean) return value.integer != 0 ? "true" : "false";
    if (value.kind == Kind::integer) return std::to_string(value.integer);
    if (value.kind == Kind::real) return fmt::format("{}", value.real);
    require(value.kind == Kind::text, "neither a tensor, a text nor a number");
    return std::string(value.text);
  }

  void add(const std::string& name, const Value& value, int depth) {
    constexpr int kDeepest = 16;
    require(depth <= kDeepest, "the pickle nests more than {} levels deep", kDeepest);
    spend(1 + name.size() + value.text.size());
    const std::string prefix = name.empty() ? "" : name + '.';
    if (value.kind == Kind::dict) {
      for (std::size_t i = 0; i < value.items.size(); i += 2) {
        add(prefix + text_of(value.at(i)), value.at(i + 1), depth + 1);
      }
    } else if (value.kind == Kind::sequence) {
      for (std::size_t i = 0; i < value.items.size(); ++i) {
        add(prefix + std::to_string(i), value.at(i), depth + 1);
      }
    } else if (value.kind != Kind::none) {
      about(excerpt(name), [&] { add_leaf(name, value); });
    }
  }

  void add_leaf(const std::string& name, const Value& value) {
    bool is_new = false;
    if (value.kind != Kind::call) {
      is_new = content_.metadata.emplace(name, text_of(value)).second;
    } else if (value.text == kTensor || value.text == kParameter) {
      const Value& call = value.text == kTensor ? value : value.at(0).as_call_of(kTensor);
      is_new = content_.tensors.emplace(name, tensor(call)).second;
    } else {
      require(value.text == kArray || value.text == kArrayOfNumpy2, "{} makes no tensor",
              value.text);
      is_new = content_.tensors.emplace(name, numpy_array(state_of(value))).second;
    }
    require(is_new, "two entries have this name");
  }

  // The arguments are (("storage", type, key, device, size), offset, shape, strides, ...).
  Tensor tensor(const Value& call) {
    const Value& id = call.at(0).as(Kind::persistent);
    const DType dtype = dtype_named(&StoredType::torch, id.at(1).as(Kind::global).text);
    const std::string_view storage = member(fmt::format("data/{}", id.at(2).as(Kind::text).text));
    Layout layout{integers(call.at(2)), integers(call.at(3)), call.at(1).as(Kind::integer).integer};
    const std::size_t bytes = checked_bytes(layout.shape, dtype);
    require(layout.strides.size() == layout.shape.size(), "its strides do not match its shape");
    if (bytes == 0) return Tensor::empty(layout.shape, dtype);
    if (bytes > storage.size() || !layout.fits(storage.size() / size_of(dtype))) {
      fail("{} of {} does not fit its storage of {} bytes", to_string(layout.shape), name_of(dtype),
           storage.size());
    }
    spend(bytes);
    const char* start = &storage[layout.offset * size_of(dtype)];
    return layout.is_row_major() ? tensor_at(file_, start, std::move(layout.shape), dtype)
                                 : row_major_copy(start, layout, dtype);
  }

  // The state is (version, shape, type, whether column-major, bytes).
  Tensor numpy_array(const Value& state) {
    const Value& type = state.at(2).as_call_of(kArrayType);
    const DType dtype = dtype_named(&StoredType::numpy, type.at(0).as(Kind::text).text);
    require(state_of(type).at(1).text != ">", "its values are not little-endian");
    Layout layout{integers(state.at(1)), {}};
    const std::string values = bytes_in(state.at(4));
    spend(values.size());
    if (checked_bytes(layout.shape, dtype) != values.size()) {
      fail("{} of {} does not match its {} bytes", to_string(layout.shape), name_of(dtype),
           values.size());
    }
    if (values.empty()) return Tensor::empty(layout.shape, dtype);
    layout.strides =
        dense_strides(layout.shape, state.at(3).integer != 0 ? Order::columns : Order::rows);
    return row_major_copy(values.data(), layout, dtype);
  }

  const MappedFile& file_;
  std::size_t allowance_;
  std::map<std::string, std::string_view> members_;
  TensorFile content_;
};

}  // namespace

TensorFile read_torch(const Path& path) {
  const MappedFile file = map_stored_file(path);
  return about(path.string(), [&] { return Reader(file).read(); });
}

}  // namespace seamoon
