#include <fcntl.h>
#include <gmock/gmock.h>
#include <hdf5.h>
#include <sys/file.h>
#include <unistd.h>

#include "engine/io/hdf5.h"
#include "kernels/shared_library.h"
#include "seamoon/language/embedding_file.h"
#include "tests/support/files.h"
#include "tests/support/samples.h"

namespace seamoon::testing {
namespace {

using ::testing::HasSubstr;

constexpr unsigned kTruncate = 2;
constexpr H5Z_filter_t kUnknownFilter = 300;  // in the range that is kept for tests

struct Hdf5Writer : SharedLibrary {
  SEAMOON_SYMBOL(H5Fcreate);
  SEAMOON_SYMBOL(H5Screate_simple);
  SEAMOON_SYMBOL(H5Tcopy);
  SEAMOON_SYMBOL(H5Tset_fields);
  SEAMOON_SYMBOL(H5Tset_size);
  SEAMOON_SYMBOL(H5Tset_ebias);
  SEAMOON_SYMBOL(H5Dcreate2);
  SEAMOON_SYMBOL(H5Dwrite);
  SEAMOON_SYMBOL(H5Dwrite_chunk);
  SEAMOON_SYMBOL(H5Lcreate_soft);
  SEAMOON_SYMBOL(H5Lcreate_external);
  SEAMOON_SYMBOL(H5Pcreate);
  SEAMOON_SYMBOL(H5Pset_chunk);
  SEAMOON_SYMBOL(H5Pset_deflate);
  SEAMOON_SYMBOL(H5Pset_filter);
  SEAMOON_SYMBOL(H5Pset_virtual);
  SEAMOON_SYMBOL(H5P_CLS_DATASET_CREATE_ID_g);
  SEAMOON_SYMBOL(H5Idec_ref);
  SEAMOON_SYMBOL(H5T_NATIVE_FLOAT_g);

  Hdf5Writer() : SharedLibrary(SEAMOON_HDF5_LIBRARY) {}

  // Of fp32, or of fp16 as h5py defines it.
  void write(const Path& path, const TensorMap& datasets) const {
    const hid_t file = H5Fcreate(path.c_str(), kTruncate, H5P_DEFAULT, H5P_DEFAULT);
    for (const auto& [name, values] : datasets) {
      const hid_t type = H5Tcopy(*H5T_NATIVE_FLOAT_g);
      if (values.dtype() == DType::f16) {
        H5Tset_fields(type, 15, 10, 5, 0, 10);
        H5Tset_size(type, 2);
        H5Tset_ebias(type, 15);
      }
      const std::vector<hsize_t> extents(values.shape().begin(), values.shape().end());
      const hid_t space = H5Screate_simple(values.rank(), extents.data(), nullptr);
      const hid_t dataset =
          H5Dcreate2(file, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
      EXPECT_GE(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.raw()), 0);
      for (const hid_t object : {dataset, space, type}) H5Idec_ref(object);
    }
    H5Idec_ref(file);
  }

  // Each protein's is [3, 2], and is named for how it is kept. Links lead to `first` in plain.h5.
  void write_unusual(const Path& path, const Tensor& values) const {
    const hid_t file = H5Fcreate(path.c_str(), kTruncate, H5P_DEFAULT, H5P_DEFAULT);
    const std::array<hsize_t, 2> extents{3, 2}, origin{};
    const hid_t space = H5Screate_simple(2, extents.data(), nullptr), type = *H5T_NATIVE_FLOAT_g;
    for (const std::string name : {"gzip", "plugin", "unwritten", "virtual"}) {
      const hid_t settings = H5Pcreate(*H5P_CLS_DATASET_CREATE_ID_g);
      if (name == "gzip" || name == "plugin") H5Pset_chunk(settings, 2, extents.data());
      if (name == "gzip") H5Pset_deflate(settings, 4);
      if (name == "plugin") H5Pset_filter(settings, kUnknownFilter, H5Z_FLAG_OPTIONAL, 0, nullptr);
      if (name == "virtual") H5Pset_virtual(settings, space, "absent.h5", "first", space);
      const hid_t dataset =
          H5Dcreate2(file, name.c_str(), type, space, H5P_DEFAULT, settings, H5P_DEFAULT);
      if (name == "gzip") H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.raw());
      if (name == "plugin") H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, origin.data(), 4, "junk");
      for (const hid_t object : {dataset, settings}) H5Idec_ref(object);
    }
    H5Lcreate_soft("gzip", file, "soft", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("plain.h5", "first", file, "external", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("absent.h5", "first", file, "dangling", H5P_DEFAULT, H5P_DEFAULT);
    for (const hid_t object : {space, file}) H5Idec_ref(object);
  }
};

TEST(Hdf5Embeddings, KeysAreWholeHeadersAndOneResidueIsSqueezed) {
  const Scratch scratch;
  const std::vector<Protein> proteins{{"a/1.2", "MKV", "", {}, "a/1.2 kinase 3.1"}, {"one", "M"}};
  const Tensor rows = normal_tensor({3, 2}, 1).to(DType::f32);
  const Tensor halves = Tensor::from<f16>({{0x3C00}, {0xC100}}, {2});
  Hdf5Writer().write(scratch / "e.h5", {{"a_1_2 kinase 3_1", rows}, {"one", halves}});
  const EmbeddingFile file(scratch / "e.h5", proteins, {"ProstT5", 2});
  EXPECT_TRUE(identical(file.of(proteins[0]).rows.slice(1, 3), rows));
  EXPECT_TRUE(
      identical(file.of(proteins[1]).rows, Tensor::from<float>({0, 0, 1, -2.5, 0, 0}, {3, 2})));
}

TEST(Hdf5Embeddings, UniProtsAreForProtT5Only) {
  const Scratch scratch;
  const std::vector<Protein> proteins{{"sp|P0DP23|CALM1_HUMAN", "MKV"}};
  Hdf5Writer().write(scratch / "e.h5", {{"P0DP23", normal_tensor({3, 2}, 1).to(DType::f32)}});
  const auto read = [&](const char* model) {
    return EmbeddingFile(scratch / "e.h5", proteins, {model, 2}).of(proteins[0]);
  };
  EXPECT_TRUE(read("ProtT5").substituted);
  EXPECT_THAT(error_of([&] { read("ProstT5"); }),
              HasSubstr("ProtT5, to judge by UniProt's layout"));
  write_file(scratch / "e.h5", "text");
  EXPECT_THAT(error_of([&] { read("ProtT5"); }), HasSubstr("e.h5: not an HDF5 file"));
}

TEST(Hdf5Embeddings, UnusualDatasetsGiveTheirValuesOrTheCause) {
  const Scratch scratch;
  const Tensor rows = normal_tensor({3, 2}, 1).to(DType::f32);
  Hdf5Writer().write(scratch / "plain.h5", {{"first", rows}});
  Hdf5Writer().write_unusual(scratch / "e.h5", rows);
  const auto read = [&](const char* name) {
    const std::vector<Protein> proteins{{name, "MKV"}};
    return EmbeddingFile(scratch / "e.h5", proteins, {"ESM", 2}).of(proteins[0]).rows.slice(1, 3);
  };
  ::testing::internal::CaptureStderr();
  for (const char* name : {"gzip", "soft", "external"}) {
    EXPECT_TRUE(identical(read(name), rows)) << name;
  }
  EXPECT_THAT(error_of([&] { read("plugin"); }), HasSubstr("filter 300, which HDF5 lacks"));
  EXPECT_THAT(error_of([&] { read("unwritten"); }), HasSubstr("no values were written"));
  EXPECT_THAT(error_of([&] { read("virtual"); }), HasSubstr("a virtual dataset"));
  EXPECT_THAT(error_of([&] { read("dangling"); }), HasSubstr("a link to a missing one"));
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST(Hdf5Embeddings, AFoldersFilesAreNotAllHeldOpen) {
  const Scratch scratch;
  const auto open_files = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const Tensor rows = normal_tensor({3, 2}, 1).to(DType::f32);
  const std::vector<Protein> proteins{{"a", "MKV"}, {"b", "MKV"}};
  for (const Protein& protein : proteins) {
    Hdf5Writer().write(scratch / (protein.name + ".h5"), {{protein.name, rows}});
  }
  const auto before = open_files();
  const EmbeddingFile folder(scratch.path(), proteins, {"ESM", 2});
  EXPECT_TRUE(identical(folder.of(proteins[1]).rows.slice(1, 3), rows));
  EXPECT_EQ(open_files(), before);
}

TEST(Hdf5Embeddings, ReadingTakesNoLockButHeedsAWriters) {
  const Scratch scratch;
  const Path path = scratch / "e.h5";
  Hdf5Writer().write(path, {{"a", normal_tensor({3, 2}, 1).to(DType::f32)}});
  const Hdf5File being_read(path);
  const int writer = open(path.c_str(), O_RDWR);
  EXPECT_EQ(flock(writer, LOCK_EX | LOCK_NB), 0);
  EXPECT_THAT(error_of([&] { const Hdf5File file(path); }), HasSubstr("still writing it"));
  close(writer);
}

}  // namespace
}  // namespace seamoon::testing
