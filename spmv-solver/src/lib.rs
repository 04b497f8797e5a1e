//! Wiedemann and block Wiedemann solvers modulo a large prime.

#![allow(dead_code)]

mod field;
mod generator;
mod ntt;
