#include "engine/io/torch.h"

#include <gmock/gmock.h>

#include <fstream>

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
  const Scratch scratch;
  write_torch(scratch / "a.pt", {});
  std::string bytes(map_file(scratch / "a.pt").bytes());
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

// As ProstT5's `pytorch_model.bin` is: a member over 4 GB, and beyond it another and the directory.
// The large one is a hole in the file, but for its last value.
TEST(Torch, ReadsAFileOverFourGigabytes) {
  constexpr std::int64_t kFloats = (std::int64_t{1} << 30) + 16;
  pickle::Writer dict;
  dict.op(empty_dict).op(mark);
  for (const auto& [name, count] : {std::pair{"large", kFloats}, {"small", 2}}) {
    dict.text(name).global("torch._utils._rebuild_tensor_v2").op(mark).op(mark).text("storage");
    dict.global("torch.FloatStorage").text(name).text("cpu").integer(count).op(tuple).op(binpersid);
    dict.integer(0).integers({count / 2, 2}).integers({2, 1}).op(tuple).op(reduce);
  }
  const std::string pickled = dict.op(setitems).finish();
  const Tensor pair = Tensor::from<float>({3, 4}, {1, 2});

  const auto number = [](std::uint64_t value, std::size_t bytes) {
    return std::string(reinterpret_cast<const char*>(&value), bytes);
  };
  const std::string see_zip64(4, '\xFF');
  const Scratch scratch;
  std::ofstream file(scratch / "x.bin", std::ios::binary);
  std::string directory;
  const auto add = [&](const std::string& name, std::uint64_t size, std::string_view end) {
    const std::uint64_t offset = file.tellp(), padding = 64 - (offset + 30 + name.size()) % 64;
    const std::string shared =
        std::string(12, '\0') + see_zip64 + see_zip64 + number(name.size(), 2);
    file << "PK\3\4-\0"s << shared << number(padding, 2) << name;
    file.seekp(static_cast<std::streamoff>(padding + size - end.size()), std::ios::cur) << end;
    directory += fmt::format("PK\1\2{}{}{}{}{}{}{}{}{}{}", "-\0-\0"s, shared, number(28, 2),
                             std::string(10, '\0'), see_zip64, name, "\1\0\x18\0"s, number(size, 8),
                             number(size, 8), number(offset, 8));
  };
  add("x/data.pkl", pickled.size(), pickled);
  add("x/data/large", 4 * kFloats, bytes_of(pair));
  add("x/data/small", pair.bytes(), bytes_of(pair));
  const std::uint64_t start = file.tellp();
  file << directory << "PK\6\6" << number(44, 8) << "-\0-\0"s << number(0, 8) << number(3, 8)
       << number(3, 8) << number(directory.size(), 8) << number(start, 8);
  file << "PK\6\7" << number(0, 4) << number(start + directory.size(), 8) << number(1, 4);
  file << "PK\5\6" << number(0, 4) << number(3, 2) << number(3, 2) << number(directory.size(), 4)
       << see_zip64 << number(0, 2) << std::flush;

  const TensorMap tensors = read_torch(scratch / "x.bin").tensors;
  EXPECT_TRUE(identical(tensors.at("small"), pair));
  EXPECT_TRUE(identical(tensors.at("large").slice(kFloats / 2 - 1, 1), pair));
}

TEST(Zip, MembersAreAlignedViewsOfTheArchive) {
  const std::string archive = to_zip({{"a", "one"}, {"a/longer/name", "two"}});
  const auto members = zip_members(archive);
  EXPECT_EQ(members, (decltype(members){{"a", "one"}, {"a/longer/name", "two"}}));
  for (const auto& [name, content] : members) EXPECT_EQ((content.data() - archive.data()) % 64, 0);
}

}  // namespace
}  // namespace seamoon::testing
