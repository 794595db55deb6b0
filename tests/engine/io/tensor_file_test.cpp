// What must hold for both formats.
#include "engine/io/tensor_file.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <random>
#include <sstream>

#include "engine/io/npy.h"
#include "engine/io/stored.h"
#include "tests/support/files.h"
#include "tests/support/samples.h"

namespace seamoon::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class BothFormats : public ::testing::TestWithParam<const char*> {
 protected:
  [[nodiscard]] Path path() const { return scratch_ / fmt::format("x.{}", GetParam()); }

  // A sample has every kind of entry that the readers know.
  [[nodiscard]] std::string bytes_of_a_sample() const {
    write_sample(path(), made_up_sample("protein", 1, 2));
    return std::string(map_file(path()).bytes());
  }

 private:
  Scratch scratch_;
};

std::string any_text() {
  std::string text;
  for (int count = *rc::gen::inRange(0, 6); count > 0; --count) {
    text += *rc::gen::element<const char*>("a", "0", ".", "\"", "\\", "\n", " ", "é", "蛋");
  }
  return text;
}

Tensor any_tensor() {
  Shape shape(*rc::gen::inRange(0, 4));
  for (std::int64_t& extent : shape) extent = *rc::gen::inRange(0, 5);
  Tensor tensor = Tensor::empty(shape, (*rc::gen::elementOf(kStoredTypes)).dtype);
  std::mt19937 bits(*rc::gen::inRange(0, 1000));
  std::generate_n(tensor.raw(), tensor.bytes(), [&] { return static_cast<std::byte>(bits()); });
  return tensor;
}

TEST_P(BothFormats, AnyContentComesBackUnchanged) {
  const auto round_trip = [&] {
    TensorFile file;
    for (int count = *rc::gen::inRange(0, 6); count > 0; --count) {
      file.tensors[any_text()] = any_tensor();
      file.metadata[any_text()] = any_text();
    }
    write_tensor_file(path(), file);
    const ::testing::AssertionResult same = identical(read_tensor_file(path()), file);
    if (!same) RC_FAIL(same.message());
  };
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  rc::detail::TestListenerAdapter silent;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(round_trip, rc::detail::TestMetadata{}, parameters, silent,
                                std::unordered_map<std::string, rc::detail::Reproduce>{});
  std::ostringstream report;
  printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

TEST_P(BothFormats, EveryTruncationIsRefused) {
  const std::string whole = bytes_of_a_sample();
  for (std::size_t size = whole.size(); size-- > 0;) {
    resize_file(path(), size);
    ASSERT_THAT(error_of([&] { read_tensor_file(path()); }),
                ::testing::AllOf(StartsWith(path().string()), HasSubstr("truncated")))
        << size;
  }
}

// The sanitizers make the most of this one.
TEST_P(BothFormats, CorruptionGivesAnErrorOrReadableTensors) {
  const std::string whole = bytes_of_a_sample();
  std::mt19937 random(7);
  int refused = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string bytes = whole;
    bytes[at] = static_cast<char>(at % 2 == 0 ? random() : bytes[at] ^ (1U << (random() % 8)));
    std::filesystem::remove(path());  // ext4 waits for the disk when a file is replaced
    write_file(path(), bytes);
    const std::string error = error_of([&] {
      for (const auto& [name, tensor] : read_tensor_file(path()).tensors) {
        EXPECT_TRUE(identical(tensor.clone(), tensor));
      }
    });
    if (error.empty()) continue;
    ASSERT_THAT(error, StartsWith(path().string()));
    ++refused;
  }
  EXPECT_GT(refused, 100);
}

INSTANTIATE_TEST_SUITE_P(TensorFile, BothFormats, ::testing::Values("safetensors", "pt"),
                         [](const auto& test) { return test.param; });

TEST(TensorFile, RefusesAnUnknownExtension) {
  EXPECT_THAT(error_of([] { read_tensor_file("x.npz"); }), HasSubstr("x.npz: expected"));
}

TEST(StoredFiles, APointerOfGitLfsIsNamedAsOne) {
  const Scratch scratch;
  for (const char* name : {"a.safetensors", "a.pt", "a.npy"}) {
    const Path path = scratch / name;
    write_file(path, "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n");
    EXPECT_THAT(error_of([&] {
                  if (path.extension() == ".npy") read_npy(path);
                  read_tensor_file(path);
                }),
                ::testing::HasSubstr("git lfs pull"));
  }
}

}  // namespace
}  // namespace seamoon::testing
