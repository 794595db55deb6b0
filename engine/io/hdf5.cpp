#include "engine/io/hdf5.h"

#ifdef SEAMOON_HDF5_LIBRARY

#include <fcntl.h>
#include <hdf5.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "engine/io/stored.h"
#include "engine/io/text.h"
#include "kernels/shared_library.h"

namespace seamoon {
namespace {

struct Hdf5 : SharedLibrary {
  SEAMOON_SYMBOL(H5open);
  SEAMOON_SYMBOL(H5Eset_auto2);
  SEAMOON_SYMBOL(H5Idec_ref);
  SEAMOON_SYMBOL(H5Fopen);
  SEAMOON_SYMBOL(H5Lvisit);
  SEAMOON_SYMBOL(H5Dopen2);
  SEAMOON_SYMBOL(H5Dget_space);
  SEAMOON_SYMBOL(H5Dget_type);
  SEAMOON_SYMBOL(H5Dget_create_plist);
  SEAMOON_SYMBOL(H5Dget_space_status);
  SEAMOON_SYMBOL(H5Dread);
  SEAMOON_SYMBOL(H5Pcreate);
  SEAMOON_SYMBOL(H5Pset_file_locking);
  SEAMOON_SYMBOL(H5Pget_layout);
  SEAMOON_SYMBOL(H5Pget_nfilters);
  SEAMOON_SYMBOL(H5Pget_filter2);
  SEAMOON_SYMBOL(H5P_CLS_FILE_ACCESS_ID_g);
  SEAMOON_SYMBOL(H5Zfilter_avail);
  SEAMOON_SYMBOL(H5Sget_simple_extent_dims);
  SEAMOON_SYMBOL(H5Tget_class);
  SEAMOON_SYMBOL(H5Tget_size);
  SEAMOON_SYMBOL(H5Tget_order);
  SEAMOON_SYMBOL(H5Tget_ebias);
  SEAMOON_SYMBOL(H5T_NATIVE_FLOAT_g);

  Hdf5() : SharedLibrary(SEAMOON_HDF5_LIBRARY) {
    require(H5open() >= 0, "the HDF5 library cannot start");
  }
};

const Hdf5& hdf5() {
  static const Hdf5 library;
  library.H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // else it prints; each thread has its own
  return library;
}

// Closes the object with its last copy.
std::shared_ptr<const hid_t> owned(hid_t object, std::string_view failure) {
  require(object >= 0, "{}", failure);
  return {new hid_t(object), [](const hid_t* id) {
            hdf5().H5Idec_ref(*id);
            delete id;
          }};
}

// A writer holds this lock. HDF5's own try of it also fails on file systems that refuse locks.
bool is_being_written(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  return locked;
}

// HDF5 gives zeros, and no error, for values that are not there.
void require_values(hid_t dataset, hid_t settings) {
  require(hdf5().H5Pget_layout(settings) != H5D_VIRTUAL,
          "it is a virtual dataset; name the files that hold its values");
  H5D_space_status_t status{};
  require(
      hdf5().H5Dget_space_status(dataset, &status) >= 0 && status != H5D_SPACE_STATUS_NOT_ALLOCATED,
      "no values were written to it");
}

std::string why_unreadable(hid_t settings) {
  for (int index = 0; index < hdf5().H5Pget_nfilters(settings); ++index) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter = hdf5().H5Pget_filter2(settings, index, nullptr, nullptr, nullptr,
                                                      name.size(), name.data(), nullptr);
    if (hdf5().H5Zfilter_avail(filter) > 0) continue;
    return fmt::format(
        "it is compressed with filter {}{}, which HDF5 lacks here; save it with gzip, or put that "
        "filter's plugin in HDF5_PLUGIN_PATH",
        filter, name[0] != 0 ? " (" + excerpt(name.data()) + ')' : "");
  }
  return "its values are damaged";
}

}  // namespace

Hdf5File::Hdf5File(const Path& path) {
  constexpr unsigned kReadOnly = 0;  // the library's macro for it would have to be linked
  map_stored_file(path);             // says why, if it cannot be opened
  file_ = about(path.string(), [&] {
    require(!is_being_written(path), "another program is still writing it");
    const Hdf5& library = hdf5();
    const auto access =
        owned(library.H5Pcreate(*library.H5P_CLS_FILE_ACCESS_ID_g), "HDF5 is out of memory");
    library.H5Pset_file_locking(*access, false, true);
    return owned(library.H5Fopen(path.c_str(), kReadOnly, *access),
                 "not an HDF5 file, or damaged, or never closed by its writer");
  });
}

std::vector<std::string> Hdf5File::names() const {
  std::vector<std::string> names;
  const auto add = [](hid_t /*group*/, const char* name, const auto* /*link*/,
                      void* list) -> herr_t {
    static_cast<decltype(&names)>(list)->emplace_back(name);
    return 0;
  };
  require(hdf5().H5Lvisit(*file_, H5_INDEX_NAME, H5_ITER_NATIVE, add, &names) >= 0,
          "its list of datasets is damaged");
  return names;
}

Tensor Hdf5File::read(const std::string& name) const {
  // A small file can describe a dataset of any size.
  constexpr std::size_t kMostBytes = std::size_t{1} << 31U;
  const Hdf5& library = hdf5();
  const auto dataset = owned(library.H5Dopen2(*file_, name.c_str(), H5P_DEFAULT),
                             "not a dataset, or a link to a missing one");
  const auto space = owned(library.H5Dget_space(*dataset), "its shape is damaged");
  const auto type = owned(library.H5Dget_type(*dataset), "its type is damaged");
  require(library.H5Tget_class(*type) == H5T_FLOAT, "it does not hold floating-point numbers");
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = library.H5Sget_simple_extent_dims(*space, extents.data(), nullptr);
  const Shape shape(extents.begin(), extents.begin() + std::max(rank, 0));

  const bool is_half = library.H5Tget_size(*type) == 2 && library.H5Tget_ebias(*type) == 15 &&
                       library.H5Tget_order(*type) == H5T_ORDER_LE;
  const DType dtype = is_half ? DType::f16 : DType::f32;
  require(checked_bytes(shape, dtype) <= kMostBytes, "{} is too large", to_string(shape));
  const auto settings = owned(library.H5Dget_create_plist(*dataset), "its layout is damaged");
  require_values(*dataset, *settings);
  Tensor values = Tensor::zeros(shape, dtype);
  if (library.H5Dread(*dataset, is_half ? *type : *library.H5T_NATIVE_FLOAT_g, H5S_ALL, H5S_ALL,
                      H5P_DEFAULT, values.raw()) < 0) {
    throw Error(why_unreadable(*settings));
  }
  return values;
}

}  // namespace seamoon

#else

namespace seamoon {

Hdf5File::Hdf5File(const Path& path) {
  fail("{}: this seamoon was built without HDF5; install libhdf5-dev and build it again",
       path.string());
}

// No file is ever open.
std::vector<std::string> Hdf5File::names() const { return {}; }
Tensor Hdf5File::read(const std::string& /*name*/) const { return {}; }

}  // namespace seamoon

#endif
