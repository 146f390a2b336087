# Gnomon takes only headers from the CUDA toolkit. Its libraries are opened at run time.
set(GNOMON_HAS_CUDA OFF)
if(GNOMON_CUDA)
  find_program(GNOMON_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(GNOMON_NVCC)
    cmake_path(GET GNOMON_NVCC PARENT_PATH nvcc_folder)
  endif()
  find_path(GNOMON_CUDA_INCLUDE_DIR nvJitLink.h
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH ${nvcc_folder}/..
    PATHS /usr/local/cuda PATH_SUFFIXES include)
  set(GNOMON_HAS_CUDA ON)
  foreach(header cuda.h nvrtc.h nvJitLink.h cufftXt.h cublas_v2.h cublasLt.h cusolverDn.h cusparse.h crt/host_defines.h nvtx3/nvToolsExt.h)
    if(NOT EXISTS ${GNOMON_CUDA_INCLUDE_DIR}/${header})
      set(GNOMON_HAS_CUDA OFF)
    endif()
  endforeach()
endif()

if(GNOMON_HAS_CUDA)
  message(STATUS "Gnomon: building for the CPU and the GPU, with CUDA's headers from ${GNOMON_CUDA_INCLUDE_DIR}")
elseif(GNOMON_CUDA)
  message(STATUS "Gnomon: building for the CPU only: the headers of CUDA 12 or 13 were not found (set CUDA_HOME)")
else()
  message(STATUS "Gnomon: building for the CPU only: GNOMON_CUDA is off")
endif()

# Only the files that are named see CUDA's headers, so the others are the same in a build without them.
function(gnomon_give_cuda_headers)
  # Files are then joined alike on every machine, wherever the headers are.
  set_property(SOURCE ${ARGN} PROPERTY GNOMON_SEES_CUDA ON)
  if(GNOMON_HAS_CUDA AND NOT GNOMON_CUDA_INCLUDE_DIR IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -isystem${GNOMON_CUDA_INCLUDE_DIR})
  endif()
endfunction()
