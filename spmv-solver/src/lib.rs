//! Wiedemann and block Wiedemann solvers modulo a large prime.
