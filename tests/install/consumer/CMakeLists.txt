cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(gnomon ${WANTED_VERSION} REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE gnomon::gnomon gnomon::distributed)
