// Where a command may write: never over a file, and never into a dataset.
#pragma once

#include <filesystem>
#include <string_view>

namespace shohin {

/// Whether it was left half written by a process that was killed.
bool is_partial(const std::filesystem::directory_entry&);

/// `path` or, if that is empty, the first free one of `parent`/1, `parent`/2 and so on. Throws an InputError.
std::filesystem::path create_folder(std::filesystem::path path, const std::filesystem::path& parent);

// These throw an InputError that names `option`.

/// In a folder that exists.
void require_new_file(const std::filesystem::path&, std::string_view option);
void require_new_or_empty(const std::filesystem::path& folder, std::string_view option);
void require_outside(const std::filesystem::path& place, const std::filesystem::path& data, std::string_view option);

}  // namespace shohin
