#pragma once

// What every family is built on. Each family's header includes it.
#include <gnomon/array.hpp>
#include <gnomon/error.hpp>
#include <gnomon/layout.hpp>
#include <gnomon/log.hpp>
#include <gnomon/runtime.hpp>
