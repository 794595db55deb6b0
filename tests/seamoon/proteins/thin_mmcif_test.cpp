#include "seamoon/proteins/thin_mmcif.h"

#include <gmock/gmock.h>

namespace seamoon::testing {
namespace {

TEST(ThinMmcif, DropsOnlyWholeRowsOfOtherAtoms) {
  const std::string head = "loop_\n_atom_site.id \n_atom_site.label_atom_id\r\n1 N\n";
  EXPECT_EQ(thin_mmcif(head + "2 CA\n3 C\n4 \"CA\"\n5 O"), head + "2 CA\n\n4 \"CA\"\n\n");
  for (const std::string& untouched :
       {head + "2\nC 3\nCA 4\nO\n", head + "2 # a remark\nC 3\n", head + "_cell.a 5\n_cell.b 6\n",
        ";\n" + head + "2 C\n;\n", head + "loop_\n_other.a\n_other.b\n1 2\n3 4\n"}) {
    EXPECT_EQ(thin_mmcif(untouched), untouched);
  }
}

TEST(ThinMmcif, TakesLinesThatEndInACarriageReturnAlone) {
  EXPECT_EQ(thin_mmcif("#\rloop_\r_atom_site.label_atom_id\rN\rCA\rC\r"),
            "#\nloop_\n_atom_site.label_atom_id\nN\nCA\n\n");
}

}  // namespace
}  // namespace seamoon::testing
