#pragma once

// Matrix products. See docs/matmul.md.
#include <gnomon/linalg/matmul.hpp>
