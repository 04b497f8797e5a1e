//! Exact sparse matrix-vector products modulo a large prime, on GPUs and CPUs.
