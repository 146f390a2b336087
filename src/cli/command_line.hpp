#pragma once

namespace gnomon::cli {

/// The whole program, as `main` is. It reports every error itself, and returns the exit status.
int run_program(int count, const char* const* words);

}  // namespace gnomon::cli
