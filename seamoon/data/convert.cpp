#include "seamoon/data/convert.h"

#include <system_error>

#include "seamoon/data/ledger.h"
#include "seamoon/data/sample.h"

namespace seamoon {

void convert_file(const Path& from, const Path& to) {
  std::error_code absent;
  require(!equivalent(from, to, absent), "{}: this is the input; choose another name", to.string());
  tensor_format(to);  // fails before any folder is made
  const Ledger ledger(to.parent_path(), "convert");
  ledger.require_free(to);
  ledger.write_with(to, [&](const Path& path) {
    const TensorFile file = read_tensor_file(from);  // unmapped before the ledger maps the result
    make_directories(to.parent_path());
    if (!is_sample(file)) return write_tensor_file(path, file);
    write_sample(path, about(from.string(), [&] { return to_sample(file); }));
  });
  ledger.close();
}

}  // namespace seamoon
