#include "engine/io/torch.h"

#include <gmock/gmock.h>

#include "engine/io/pickle.h"
#include "engine/io/stored.h"
#include "engine/io/zip.h"
#include "tests/support/files.h"
#include "tests/support/samples.h"

namespace seamoon::testing {
namespace {

using namespace std::string_literals;
using enum pickle::Opcode;
using ::testing::HasSubstr;

TensorFile read_bytes(const std::string& bytes) {
  const Scratch scratch;
  write_file(scratch / "x.pt", bytes);
  return read_torch(scratch / "x.pt");
}

// An archive whose storage "0" holds the floats 0 to 5.
std::string archive_with(const std::string& pickled) {
  const Tensor storage = Tensor::from<float>({0, 1, 2, 3, 4, 5}, {6});
  return to_zip({{"x/data.pkl", pickled}, {"x/data/0", bytes_of(storage)}});
}

std::string error_in(const std::string& pickled) {
  return error_of([&] { read_bytes(archive_with(pickled)); });
}

std::string view_of_storage(std::int64_t offset, const Shape& shape, const Shape& strides) {
  pickle::Writer out;
  out.global("torch._utils._rebuild_tensor_v2").op(mark).op(mark).text("storage");
  out.global("torch.FloatStorage").text("0").text("cuda:0").integer(6).op(tuple).op(binpersid);
  return out.integer(offset).integers(shape).integers(strides).op(tuple).op(reduce).finish();
}

Tensor read_view(std::int64_t offset, const Shape& shape, const Shape& strides) {
  return read_bytes(archive_with(view_of_storage(offset, shape, strides))).tensors.at("value");
}

TEST(Torch, ViewsOfAStorageBecomeRowMajor) {
  EXPECT_TRUE(
      identical(read_view(0, {2, 3}, {1, 2}), Tensor::from<float>({0, 2, 4, 1, 3, 5}, {2, 3})));
  EXPECT_TRUE(identical(read_view(1, {3}, {2}), Tensor::from<float>({1, 3, 5}, {3})));
  EXPECT_TRUE(identical(read_view(4, {1, 2}, {99, 1}), Tensor::from<float>({4, 5}, {1, 2})));
  EXPECT_TRUE(identical(read_view(5, {}, {}), Tensor::from<float>({5}, {})));
}

TEST(Torch, RefusesViewsThatLeaveTheirStorage) {
  for (const std::string& pickled :
       {view_of_storage(1, {6}, {1}), view_of_storage(-1, {2}, {1}), view_of_storage(5, {2}, {-1}),
        view_of_storage(0, {3}, {std::int64_t{1} << 62}),
        view_of_storage(0, {1 << 30, 1 << 20}, {0, 0})}) {
    EXPECT_THAT(error_in(pickled), HasSubstr("does not fit its storage of 24 bytes"));
  }
  EXPECT_THAT(error_in(view_of_storage(0, {2, 3}, {1})), HasSubstr("strides"));
}

TEST(Torch, RefusesAnyOtherGlobalByName) {
  EXPECT_THAT(error_in(pickle::Writer().global("argparse.Namespace").finish()),
              HasSubstr("x.pt: the pickle asks for Python's 'argparse.Namespace'"));
  EXPECT_THAT(error_in(pickle::Writer().text("torch").text("load").op(stack_global).finish()),
              HasSubstr("'torch.load'"));
}

TEST(Torch, NestedValuesGetDottedNames) {
  pickle::Writer out;
  out.op(empty_dict).text("a").op(empty_list).op(mark).integer(-5).op(none).op(newtrue);
  out.integer(std::int64_t{1} << 40).op(appends).op(setitem).integer(7).text("b").op(setitem);
  EXPECT_EQ(read_bytes(archive_with(out.finish())).metadata,
            (Metadata{{"a.0", "-5"}, {"a.2", "true"}, {"a.3", "1099511627776"}, {"7", "b"}}));
  EXPECT_EQ(read_bytes(archive_with("G\xBF\xF8\0\0\0\0\0\0."s)).metadata.at("value"), "-1.5");
}

TEST(Torch, RefusesPicklesThatWouldExhaustTheStackOrMemory) {
  EXPECT_THAT(error_in(")" + std::string(200000, '\x85') + "."), HasSubstr("levels deep"));
  EXPECT_THAT(error_in("]q\0h\0a."s), HasSubstr("levels deep"));  // a list that holds itself
  EXPECT_THAT(error_in("]r\xFF\xFF\xFF\xFF."), HasSubstr("memo"));
  EXPECT_THAT(error_in("X\xFF\xFF\xFF\xFF."), HasSubstr("truncated"));
  std::string tenfold = ")";  // each level refers ten times to the one below
  for (int level = 0; level < 12; ++level) tenfold += "q\1(h\1h\1h\1h\1h\1h\1h\1h\1h\1h\1t";
  EXPECT_THAT(error_in(tenfold + "."), HasSubstr("expands to far more"));
}

TEST(Torch, SaysWhatElseAFileIs) {
  EXPECT_THAT(error_of([] { read_bytes("\x80\2}."); }), HasSubstr("before PyTorch 1.6"));
  EXPECT_THAT(error_of([] { read_bytes("<html>"); }), HasSubstr("not a PyTorch file"));
  EXPECT_THAT(error_of([] { read_bytes(to_zip({{"x/a", "b"}})); }), HasSubstr("lacks 'data.pkl'"));
  EXPECT_THAT(error_of([] { read_bytes(to_zip({{"x/byteorder", "big"}})); }), HasSubstr("endian"));
}

TEST(Torch, RefusesANewerFormat) {
  std::string bytes = to_torch_archive({});
  const std::string key = "seamoon_formatX\1\0\0\0"s;
  bytes.at(bytes.find(key) + key.size()) = '2';
  EXPECT_THAT(error_of([&] { read_bytes(bytes); }), HasSubstr("format 2 by a newer seamoon"));
}

TEST(Zip, ReadsSizesAndOffsetsFromZip64Fields) {
  std::string archive = to_zip({{"a", "one"}});
  const std::size_t entry = archive.find("PK\1\2");
  // Field 1, of 24 bytes: size 3, stored size 3, offset 0.
  const std::string field = "\1\0\x18\0\3\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"s;
  for (const int place : {20, 24, 42}) archive.replace(entry + place, 4, 4, '\xFF');
  archive[entry + 30] = static_cast<char>(field.size());
  archive.insert(entry + 47, field);
  archive[archive.find("PK\5\6") + 12] =
      static_cast<char>(47 + field.size());  // the directory's size
  EXPECT_EQ(zip_members(archive).at("a"), "one");
  archive[entry + 10] = 8;  // deflated
  EXPECT_THAT(error_of([&] { zip_members(archive); }), HasSubstr("a is compressed"));
}

TEST(Zip, MembersAreAlignedViewsOfTheArchive) {
  const std::string archive = to_zip({{"a", "one"}, {"a/longer/name", "two"}});
  const auto members = zip_members(archive);
  EXPECT_EQ(members, (decltype(members){{"a", "one"}, {"a/longer/name", "two"}}));
  for (const auto& [name, content] : members) EXPECT_EQ((content.data() - archive.data()) % 64, 0);
}

}  // namespace
}  // namespace seamoon::testing
