#include "engine/io/file.h"

#include <gmock/gmock.h>
#include <zlib.h>

#include "tests/support/files.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::ptrdiff_t files_in(const Path& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

TEST(File, WritingReplacesTheWholeFileAndLeavesNothingElse) {
  const Scratch scratch;
  write_file(scratch / "a", "a long first version");
  write_file(scratch / "a", std::array<std::string_view, 3>{"one", "", " two"}, Durable::yes);
  EXPECT_EQ(read_text(scratch / "a"), "one two");
  EXPECT_EQ(files_in(scratch.path()), 1);
}

TEST(File, AnUncommittedFileNeverAppears) {
  const Scratch scratch;
  write_file(scratch / "a", "old");
  {
    PendingFile file(scratch / "a");
    file.append("new content");
    EXPECT_EQ(file.read(4, 7), "content");
    EXPECT_EQ(read_text(scratch / "a"), "old");
  }
  EXPECT_EQ(read_text(scratch / "a"), "old");
  EXPECT_EQ(files_in(scratch.path()), 1);
}

TEST(File, AMappingIsPrivateAndOutlivesTheFile) {
  const Scratch scratch;
  write_file(scratch / "a", "abc");
  const MappedFile mapped = map_file(scratch / "a");
  *mapped.memory = std::byte{'x'};
  EXPECT_EQ(read_text(scratch / "a"), "abc");
  write_file(scratch / "a", "");
  EXPECT_EQ(mapped.bytes(), "xbc");
  EXPECT_EQ(map_file(scratch / "a").size, 0U);
}

TEST(File, TextLosesItsByteOrderMarkAndMustNotBeUtf16) {
  const Scratch scratch;
  write_file(scratch / "a", "\xEF\xBB\xBFname");
  EXPECT_EQ(read_text(scratch / "a"), "name");
  write_file(scratch / "a", std::string_view("\xFF\xFEn\0m\0", 6));
  EXPECT_THAT(error_of([&] { read_text(scratch / "a"); }), HasSubstr("UTF-16"));
}

TEST(File, ErrorsNameThePathAndTheReason) {
  const Scratch scratch;
  const Path missing = scratch / "no/file";
  const auto says_missing = AllOf(HasSubstr(missing.string()), HasSubstr("No such file"));
  EXPECT_THAT(error_of([&] { map_file(missing); }), says_missing);
  EXPECT_THAT(error_of([&] { read_text(missing); }), says_missing);
  EXPECT_THAT(error_of([&] { write_file(missing, "x"); }), says_missing);
  EXPECT_THAT(error_of([&] { map_file(scratch.path()); }), HasSubstr("not a regular file"));
  EXPECT_THAT(error_of([&] { read_text(scratch.path()); }), HasSubstr("Is a directory"));

  make_directories(missing);
  EXPECT_THAT(error_of([&] { write_file(missing, "x"); }), HasSubstr("Is a directory"));
  EXPECT_EQ(files_in(missing.parent_path()), 1);
  write_file(scratch / "plain", "x");
  EXPECT_THAT(error_of([&] { make_directories(scratch / "plain/b"); }), HasSubstr("plain/b"));
}

TEST(File, GzipDataCutAnywhereAreRefused) {
  const Scratch scratch;
  std::string text;
  for (int i = 0; text.size() < 140000; ++i) text += std::to_string(i % 97) + '\n';
  gzFile output = gzopen((scratch / "whole.gz").c_str(), "wb");
  gzfwrite(text.data(), 1, text.size(), output);
  gzclose(output);
  EXPECT_EQ(read_text(scratch / "whole.gz"), text);
  const MappedFile whole = map_file(scratch / "whole.gz");
  const std::string member(whole.bytes());
  write_file(scratch / "two.gz", member + member + std::string(9, '\0'));
  EXPECT_EQ(read_text(scratch / "two.gz"), text + text);
  write_file(scratch / "two.gz", member + member.front());
  EXPECT_THAT(error_of([&] { read_text(scratch / "two.gz"); }), HasSubstr("cut short"));
  for (std::size_t size = 2; size < whole.bytes().size(); ++size) {
    write_file(scratch / "cut.gz", whole.bytes().substr(0, size));
    ASSERT_THAT(error_of([&] { read_text(scratch / "cut.gz"); }), HasSubstr("cut short")) << size;
  }
}

}  // namespace
}  // namespace seamoon::testing
