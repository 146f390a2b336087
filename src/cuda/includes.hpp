#pragma once

// The headers on disk that device code may include. NVRTC finds none unaided, and does not say which it read.

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace gnomon::cuda {

using Folders = std::vector<std::filesystem::path>;

struct Includes {
  /// For the compiler to search. The toolkit's are among them only if the code can reach a header there.
  Folders folders;
  bool uses_toolkit = false;
  /// Of every file that an #include can reach, whatever the conditions around it.
  std::string digest;
  /// False if a macro names a header, so that the digest may miss it.
  bool is_complete = true;
};

/// `toolkit` is called only if the code names a header that is neither embedded, standard nor in `own` folders.
Includes find_includes(const std::string& code, const std::vector<std::string>& own,
                       const std::function<Folders()>& toolkit);

/// Where the toolkit's headers are, for the major version of CUDA that these libraries belong to.
Folders toolkit_folders(int major, const std::vector<std::string>& libraries);

/// Throws LibraryError, with what to install, if the compiler's log says that a header of the toolkit is missing.
void explain_missing_header(const std::string& log, int major);

}  // namespace gnomon::cuda
