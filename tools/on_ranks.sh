#!/usr/bin/env bash
# on_ranks.sh COUNT COMMAND...: runs a test or a benchmark on that many ranks of this machine, however few its cores.
set -euo pipefail
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
# Shared memory is all that they need, and looking for networks takes seconds.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=^openib,ofi,uct,tcp
export GNOMON_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
exec mpiexec -n "$@"
