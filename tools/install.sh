# shellcheck shell=bash
# How ./dev installs what a command needs. What is already there, from whatever source, costs no network access.

base_python=$(command -v "${PYTHON:-python3}" || echo "${PYTHON:-python3}")
export VIRTUAL_ENV=$PWD/.venv
export PATH=$VIRTUAL_ENV/bin:$PATH

say() { echo "dev: $*" >&2; }
die() {
  say "$@"
  exit 1
}
is_offline() { [[ ${GNOMON_OFFLINE:-} == 1 ]]; }

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -E -x c++ - "${@:2}"
}

# Whether the machine has what a Debian package provides.
provides() {
  case $1 in
    g++) command -v "${CXX:-c++}" ;;
    ninja-build) command -v ninja ;;
    libfmt-dev) has_header fmt/core.h ;;
    zlib1g-dev) has_header zlib.h ;;
    libcli11-dev) has_header CLI/CLI.hpp ;;
    libgtest-dev) has_header gtest/gtest.h ;;
    libgmock-dev) has_header gmock/gmock.h ;;
    libeigen3-dev) has_header eigen3/Eigen/Core ;;
    libdlpack-dev) has_header dlpack/dlpack.h ;;
    libfftw3-dev) has_header fftw3.h ;;
    libmumps-ptscotch-dev) [[ $(PATH=$PATH:/sbin ldconfig -p) == *libdmumps_ptscotch* ]] && has_header dmumps_c.h ;;
    libscalapack-openmpi-dev) [[ $(PATH=$PATH:/sbin ldconfig -p) == *libscalapack* ]] ;;
    libmumps-seq-dev) has_header dmumps_c.h ;;
    libsuitesparse-dev) has_header suitesparse/klu.h || has_header klu.h ;;
    libopenmpi-dev) command -v mpicxx ;;
    openmpi-bin) command -v mpiexec ;;
    libfftw3-mpi-dev) has_header fftw3-mpi.h ;;
    libmetis-dev) has_header metis.h ;;
    libopenblas0) [[ $(PATH=$PATH:/sbin ldconfig -p) == *libopenblas.so.0* ]] ;;
    python3) command -v "$base_python" ;;
    python3-dev) has_header Python.h -I"$("$base_python" -c 'import sysconfig; print(sysconfig.get_path("include"))')" ;;
    python3-venv) "$base_python" -c 'import pip' || "$base_python" -c 'import ensurepip' ;;
    *) command -v "$1" ;;
  esac &>/dev/null
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  command -v apt-get >/dev/null || return 1
  if ((EUID != 0)); then
    command -v sudo >/dev/null || return 1
    apt=(sudo "${apt[@]}")
  fi
  say "installing $*"
  # One broken source of packages need not be one that we use.
  "${apt[@]}" update || true
  "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

# install_system required|optional PACKAGE...
install_system() {
  local package missing=()
  for package in "${@:2}"; do provides "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  if ! is_offline && apt_install "${missing[@]}"; then return 0; fi
  if [[ $1 == required ]] && ! is_offline; then
    die "could not install these; please do, then run again (the names are Debian's): ${missing[*]}"
  fi
  say "going on without ${missing[*]}"
}

install_python() {
  # Without an index, pip succeeds only if it has nothing to do.
  if python -m pip --isolated install --quiet --no-index --no-deps --disable-pip-version-check "$@" &>/dev/null; then
    return 0
  fi
  if is_offline; then
    say "going on, though some of these are missing: $*"
    return 0
  fi
  say "installing $*"
  python -m pip install --quiet --disable-pip-version-check "$@" || die "pip could not install: $*"
}

install_python_groups() {
  local listed requirements
  listed=$(python tools/environment.py requirements "$@")
  mapfile -t requirements <<<"$listed"
  install_python "${requirements[@]}"
}

make_environment() {
  if ! .venv/bin/python -c 'import pip' &>/dev/null; then
    "$base_python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
      die "$base_python is not Python 3.11 or later; set PYTHON to one that is"
    "$base_python" tools/environment.py create .venv
    hash -r
  fi
  python tools/environment.py link python
}

# A machine with a GPU and its driver but no toolkit gets CUDA from pip.
install_cuda() {
  if [[ -n ${CUDA_HOME:-}${CUDA_PATH:-} || -e /usr/local/cuda/include/cuda.h ]] || provides nvcc; then return 0; fi
  nvidia-smi --list-gpus &>/dev/null || return 0
  install_python nvidia-{cublas,cuda-cccl,cuda-runtime,cuda-crt,cuda-nvrtc,nvjitlink,nvtx,nvvm}'==13.*' nvidia-{cufft,cusolver,cusparse}'==12.*' 'nvidia-curand==10.*'
  if [[ $(nvidia-smi) == *"CUDA Version: 12."* ]]; then install_python nvidia-{cublas,cuda-cccl,cuda-nvrtc,cuda-runtime,nvjitlink,cufft,curand,cusolver,cusparse}-cu12; fi
  export CUDA_HOME=$VIRTUAL_ENV/cuda
  python tools/environment.py cuda-headers "$CUDA_HOME"
}

# It is no part of the CUDA toolkit.
install_cudss() {
  nvidia-smi --list-gpus &>/dev/null || return 0
  local cuda=13
  if [[ $(nvidia-smi) == *"CUDA Version: 12."* ]]; then cuda=12; fi
  install_python "nvidia-cudss-cu$cuda>=0.7,<2"
}

# For the distributed solvers. Later versions need a newer NCCL than PyTorch may allow.
install_cusolvermp() {
  nvidia-smi --list-gpus &>/dev/null && provides openmpi-bin || return 0
  local cuda=13
  if [[ $(nvidia-smi) == *"CUDA Version: 12."* ]]; then cuda=12; fi
  install_python "nvidia-cusolvermp-cu$cuda==0.8.*"
}

install_gpu_packages() {
  if nvidia-smi --list-gpus &>/dev/null; then install_python_groups gpu; fi
}

install_build_tools() {
  install_system required g++ cmake ninja-build python3 python3-dev python3-venv \
    libfmt-dev libcli11-dev zlib1g-dev libgtest-dev libgmock-dev
  install_system optional libfftw3-dev libeigen3-dev libdlpack-dev
  # MUMPS takes the system's BLAS, which is slow unless that is OpenBLAS.
  install_system optional libmumps-seq-dev libsuitesparse-dev libopenblas0
  install_system optional libopenmpi-dev openmpi-bin libscalapack-openmpi-dev libmumps-ptscotch-dev
  make_environment
  install_python_groups build
  if provides openmpi-bin; then install_python 'mpi4py>=4.1'; fi
  install_cuda
  install_cudss
  install_cusolvermp
  if ! cmake --list-presets &>/dev/null; then
    install_python 'cmake>=3.25'
    hash -r
  fi
}

install_linters() {
  install_system required clang-format-19 shellcheck
  # 22 passes over the system's headers, and so takes half the time.
  install_system optional clang-tidy-22
  provides clang-tidy-22 || install_system required clang-tidy-19
  install_python_groups lint
}
