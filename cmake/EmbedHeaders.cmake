# Run as a script: writes OUTPUT, a C++ file that holds the text of each of HEADERS for NVRTC.
# HEADERS are paths under ROOT, and each is named by what follows its first folder (include/ or src/).
set(entries "")
foreach(header IN LISTS HEADERS)
  file(READ ${ROOT}/${header} text)
  string(REGEX MATCH "/(.*)" unused ${header})
  string(APPEND entries "    {\"${CMAKE_MATCH_1}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"cuda/jit.hpp\"

std::span<const gnomon::cuda::EmbeddedHeader> gnomon::cuda::embedded_headers() {
  static constexpr EmbeddedHeader headers[] = {
${entries}  };
  return headers;
}
")
