"""Dense solvers and decompositions. `gnomon.linalg` exports them."""
