#include "command_line.hpp"

int main(int count, char** words) { return gnomon::cli::run_program(count, words); }
