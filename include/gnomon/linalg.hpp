#pragma once

#include <gnomon/linalg/block_scaling.hpp>
#include <gnomon/linalg/dense_plan.hpp>
#include <gnomon/linalg/lists.hpp>
#include <gnomon/linalg/matmul.hpp>
#include <gnomon/linalg/two_four.hpp>
