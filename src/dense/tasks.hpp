#pragma once

// What each task is called, asks of its operands and returns.

#include "dense/problem.hpp"

namespace gnomon::linalg::dense {

const char* task_name(const DenseTask& task);

/// Tells apart any two tasks that differ.
std::string task_words(const DenseTask& task);

/// Checks the shapes and the options, settles the method and how `a` is read, and lists the results.
void settle_task(Problem& problem);

}  // namespace gnomon::linalg::dense
