#include "engine/io/pickle.h"
#include "engine/io/stored.h"
#include "engine/io/torch.h"
#include "engine/io/torch_names.h"
#include "engine/io/zip.h"

namespace seamoon {
namespace {

using namespace torch_names;
using enum pickle::Opcode;
using pickle::Writer;

void write_ordered_dict(Writer& out) {
  out.global(pickle::kOrderedDict).op(empty_tuple).op(reduce);
}

void write_bytes(Writer& out, std::string_view bytes) {
  std::string utf8;
  for (const char byte : bytes) {
    const auto code = static_cast<unsigned char>(byte);
    if (code >= 0x80U) utf8 += static_cast<char>(0xC0U | (code >> 6U));
    utf8 += static_cast<char>(code >= 0x80U ? code & 0xBFU : code);
  }
  out.global(kEncode).text(utf8).text("latin1").op(tuple2).op(reduce);
}

void write_tensor(Writer& out, const Tensor& tensor, const std::string& storage_key) {
  out.global(kTensor).op(mark);
  out.op(mark).text("storage").global(stored_type(tensor.dtype()).torch).text(storage_key);
  out.text("cpu").integer(tensor.size()).op(tuple).op(binpersid);
  out.integer(0).integers(tensor.shape()).integers(dense_strides(tensor.shape(), Order::rows));
  out.op(newfalse);         // requires_grad
  write_ordered_dict(out);  // hooks
  out.op(tuple).op(reduce);
}

void write_numpy_type(Writer& out, DType dtype) {
  out.global(kArrayType)
      .text(stored_type(dtype).numpy)
      .op(newfalse)
      .op(newtrue)
      .op(tuple3)
      .op(reduce);
  // Version 3, little-endian, without fields, and of the type's own size and alignment.
  out.op(mark).integer(3).text("<").op(none).op(none).op(none).integer(-1).integer(-1).integer(0);
  out.op(tuple).op(build);
}

// An empty array, and then the state that fills it.
void write_numpy_array(Writer& out, const Tensor& array) {
  out.global(kArray).global(kArrayClass).integers({0});
  write_bytes(out, "b");
  out.op(tuple3).op(reduce).op(mark).integer(1).integers(array.shape());
  write_numpy_type(out, array.dtype());
  out.op(newfalse);  // row-major
  write_bytes(out, bytes_of(array.to_host()));
  out.op(tuple).op(build);
}

void write_record(Writer& out, const TorchRecord& record) {
  out.text(record.key).op(empty_list).op(mark);
  for (const std::string& text : record.texts) out.text(text);
  write_numpy_array(out, record.array);
  out.op(tuple).op(append);
}

// Sets the attribute `_metadata = {"seamoon": metadata}`.
void write_notes(Writer& out, const Metadata& metadata) {
  out.op(empty_dict).text(kModuleNotes);
  write_ordered_dict(out);
  out.text(kOurNotes).op(empty_dict);
  for (const auto& [key, value] : with_version(metadata)) out.text(key).text(value).op(setitem);
  out.op(setitem).op(setitem).op(build);
}

}  // namespace

void write_torch(const Path& path, const TensorFile& file, const std::vector<TorchRecord>& records,
                 Durable durable) {
  Writer out;
  write_ordered_dict(out);
  for (const TorchRecord& record : records) {
    require(!file.tensors.contains(record.key), "a tensor cannot be called '{}'", record.key);
    write_record(out, record);
    out.op(setitem);
  }
  std::vector<Tensor> storages;
  for (const auto& [name, tensor] : file.tensors) {
    write_tensor(out.text(name), tensor, std::to_string(storages.size()));
    out.op(setitem);
    storages.push_back(tensor.to_host());
  }
  write_notes(out, file.metadata);

  const std::string pickled = out.finish();
  ZipMembers members{
      {"archive/data.pkl", pickled}, {"archive/byteorder", "little"}, {"archive/version", "3\n"}};
  for (std::size_t key = 0; key < storages.size(); ++key) {
    members.emplace_back(fmt::format("archive/data/{}", key), bytes_of(storages[key]));
  }
  PendingFile archive(path);
  write_zip(members, Compression::none, [&](std::string_view piece) { archive.append(piece); });
  archive.commit(durable);
}

}  // namespace seamoon
