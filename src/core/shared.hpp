#pragma once

#include <gnomon/export.hpp>

/// No part of the API, but exported for gnomon::distributed, which is always of the same release.
#define GNOMON_SHARED GNOMON_API
