#include <gmock/gmock.h>
#include <hdf5.h>

#include "kernels/shared_library.h"
#include "seamoon/language/embedding_file.h"
#include "tests/support/files.h"
#include "tests/support/samples.h"

namespace seamoon::testing {
namespace {

using ::testing::HasSubstr;

struct Hdf5Writer : SharedLibrary {
  SEAMOON_SYMBOL(H5Fcreate);
  SEAMOON_SYMBOL(H5Screate_simple);
  SEAMOON_SYMBOL(H5Tcopy);
  SEAMOON_SYMBOL(H5Tset_fields);
  SEAMOON_SYMBOL(H5Tset_size);
  SEAMOON_SYMBOL(H5Tset_ebias);
  SEAMOON_SYMBOL(H5Dcreate2);
  SEAMOON_SYMBOL(H5Dwrite);
  SEAMOON_SYMBOL(H5Idec_ref);
  SEAMOON_SYMBOL(H5T_NATIVE_FLOAT_g);

  Hdf5Writer() : SharedLibrary(SEAMOON_HDF5_LIBRARY) {}

  // Of fp32, or of fp16 as h5py defines it.
  void write(const Path& path, const TensorMap& datasets) const {
    constexpr unsigned kTruncate = 2;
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

}  // namespace
}  // namespace seamoon::testing
