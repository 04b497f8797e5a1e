//! Plans arithmetic modulo a prime and emits sparse product kernels as PTX.
