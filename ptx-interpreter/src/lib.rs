//! Runs PTX text on the host, so that kernels can be tested without a GPU.
