// What nearly every file includes. Parsing it once takes a third off the build.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstring>
#include <filesystem>
#include <functional>
#include <gnomon/core.hpp>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>
#include <span>
#include <variant>
