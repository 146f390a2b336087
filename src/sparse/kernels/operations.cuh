#pragma once

#include <sparse/kernels/assemble.cuh>
#include <sparse/kernels/check.cuh>
#include <sparse/kernels/majors.cuh>
#include <sparse/kernels/pairs.cuh>
