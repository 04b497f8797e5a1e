//! What the fuzz targets share.

/// Keeps all work on the fuzzer's thread, so that an input always takes the same path.
pub fn single_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}
