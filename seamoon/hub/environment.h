// Where downloads come from and go, as the environment sets it.
#pragma once

#include <initializer_list>
#include <string>

#include "engine/io/file.h"

namespace seamoon::hub {

// The value of the first that is set and not empty; else empty.
std::string first_variable(std::initializer_list<const char*> names);

// An Error if the user has forbidden downloads.
void require_online();

// Without a final slash.
std::string hugging_face_endpoint();
std::string github_endpoint();

Path download_folder();
// Where Hugging Face's own libraries keep models.
Path hugging_face_cache();

}  // namespace seamoon::hub
