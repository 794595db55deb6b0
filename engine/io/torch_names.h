// The Python names in a `.pt` file, besides those of the storages.
#pragma once

#include <string_view>

namespace seamoon::torch_names {

inline constexpr std::string_view kTensor = "torch._utils._rebuild_tensor_v2";
inline constexpr std::string_view kParameter = "torch._utils._rebuild_parameter";
// Every NumPy reads the first; NumPy 2 writes the second.
inline constexpr std::string_view kArray = "numpy.core.multiarray._reconstruct";
inline constexpr std::string_view kArrayOfNumpy2 = "numpy._core.multiarray._reconstruct";
inline constexpr std::string_view kArrayClass = "numpy.ndarray";
inline constexpr std::string_view kArrayType = "numpy.dtype";
// Protocol 2 has no bytes: they are a call that encodes text as Latin-1.
inline constexpr std::string_view kEncode = "_codecs.encode";

// A state dict's attribute with a dict for each module, and the "module" that holds our metadata.
inline constexpr std::string_view kModuleNotes = "_metadata";
inline constexpr std::string_view kOurNotes = "seamoon";

}  // namespace seamoon::torch_names
