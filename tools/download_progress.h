#pragma once

#include "seamoon/hub/models.h"

namespace seamoon::tools {

// Says what is fetched and how large it is, then shows a bar.
DownloadListener download_progress(bool quiet);

}  // namespace seamoon::tools
