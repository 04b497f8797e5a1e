//! A real card, through the CUDA driver.
//!
//! cudarc looks each symbol up at its first use and panics if it is missing, so this file keeps to
//! calls that every driver for sm_70 has. Only an early launch needs a later one, and a later card.

use std::{
    collections::BTreeMap,
    ffi::{CStr, CString, c_int, c_void},
    ptr,
    sync::{Arc, Mutex},
};

use cudarc::driver::sys::{
    self, CUdevice_attribute as Attribute, CUfunction_attribute as FunctionAttribute,
    CUjit_option as JitOption, CUresult,
};
use ptx_templates::Arch;

use super::device::{Card, Device, Launch, Program};
use crate::{Error, error::Result};

/// CUDA 11.4, the first to read the PTX 7.4 of the default target.
const OLDEST_DRIVER: c_int = 11_040;
/// No kernel has more parameters.
const MAX_ARGUMENTS: usize = 12;

/// A driver handle.
#[derive(Clone, Copy)]
struct Handle<T>(*mut T);

// SAFETY: the driver's handles are opaque, and its calls may come from any thread.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Handle<T> {}

struct Gpu {
    card: Card,
    context: Handle<sys::CUctx_st>,
    stream: Handle<sys::CUstream_st>,
}

struct Module {
    gpu: Arc<Gpu>,
    module: Handle<sys::CUmod_st>,
    function: Handle<sys::CUfunc_st>,
}

fn check(result: CUresult, doing: &str) -> Result<()> {
    match result {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
            Err(Error::OutOfMemory(format!("the GPU ran out of memory while {doing}")))
        }
        _ => Err(Error::Device(format!("the GPU failed while {doing}: {result:?}"))),
    }
}

/// Calls a driver function whose first parameter receives the result.
macro_rules! query {
    ($doing:expr, $function:ident($first:expr $(, $rest:expr)*)) => {{
        let mut result = $first;
        // SAFETY: the first pointer is to a live value of the right type; the other arguments are
        // plain values, handles that the driver gave out and that are alive, or live C strings.
        check(unsafe { sys::$function(&mut result $(, $rest)*) }, $doing).map(|()| result)
    }};
}

/// Opens GPU number `ordinal`, with a stream of its own.
pub(crate) fn open(ordinal: usize) -> Result<Arc<dyn Device>> {
    let device = find(ordinal)?;
    let attribute = |attribute| {
        query!("describing itself", cuDeviceGetAttribute(0, attribute, device)).map(|x| x as u32)
    };
    let mut name = [0u8; 256];
    // SAFETY: the driver writes at most 255 bytes, so the text stays terminated.
    let result = unsafe { sys::cuDeviceGetName(name.as_mut_ptr().cast(), 255, device) };
    check(result, "giving its name")?;
    let name = text(&name);
    let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let arch = Arch::for_card(major, minor).ok_or_else(|| {
        Error::NoGpu(format!("the {name} is sm_{major}{minor}, and sm_70 is the oldest supported"))
    })?;
    let card = Card {
        name,
        arch,
        multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        threads_per_multiprocessor: attribute(
            Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
        )?,
        shared_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        l2_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
    };
    let mut gpu = Gpu { card, context: context(device)?, stream: Handle(ptr::null_mut()) };
    gpu.bind()?;
    let non_blocking = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
    gpu.stream.0 = query!("creating a stream", cuStreamCreate(ptr::null_mut(), non_blocking))?;
    Ok(Arc::new(gpu))
}

/// The number of cards that the driver sees. It is 0 without a driver.
pub fn cards() -> usize {
    count().unwrap_or(0)
}

fn count() -> Result<usize> {
    // SAFETY: this only tries to open the driver's library.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::NoGpu("the NVIDIA driver (libcuda) is not installed".into()));
    }
    let version = query!("giving its driver's version", cuDriverGetVersion(0))?;
    if version < OLDEST_DRIVER {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return Err(Error::NoGpu(format!(
            "the NVIDIA driver is for CUDA {major}.{minor}: update it to one for CUDA 11.4 or later"
        )));
    }
    // SAFETY: the call takes no pointer.
    match unsafe { sys::cuInit(0) } {
        CUresult::CUDA_SUCCESS => {}
        CUresult::CUDA_ERROR_NO_DEVICE => {
            return Err(Error::NoGpu("the driver sees no card".into()));
        }
        result => return Err(Error::NoGpu(format!("the driver does not start: {result:?}"))),
    }
    Ok(query!("counting cards", cuDeviceGetCount(0))? as usize)
}

fn find(ordinal: usize) -> Result<sys::CUdevice> {
    let count = count()?;
    if ordinal >= count {
        return Err(Error::NoGpu(format!("there is no card {ordinal}: the driver sees {count}")));
    }
    query!("opening", cuDeviceGet(0, ordinal as c_int))
}

/// The card's primary context. It is kept for the life of the process: starting one takes a second.
fn context(device: sys::CUdevice) -> Result<Handle<sys::CUctx_st>> {
    static CONTEXTS: Mutex<BTreeMap<sys::CUdevice, Handle<sys::CUctx_st>>> =
        Mutex::new(BTreeMap::new());
    let mut contexts = CONTEXTS.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if let Some(known) = contexts.get(&device) {
        return Ok(Handle(known.0));
    }
    let context = query!("starting", cuDevicePrimaryCtxRetain(ptr::null_mut(), device))?;
    contexts.insert(device, Handle(context));
    Ok(Handle(context))
}

fn text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes)
        .map(|text| text.to_string_lossy().trim().into())
        .unwrap_or_default()
}

impl Gpu {
    /// Operators move between threads, and the driver's current context belongs to the thread.
    fn bind(&self) -> Result<()> {
        // SAFETY: the context is never released.
        check(unsafe { sys::cuCtxSetCurrent(self.context.0) }, "switching context")
    }

    fn compile(&self, ptx: &str) -> Result<sys::CUmodule> {
        let ptx = CString::new(ptx).expect("generated text has no NUL");
        let (mut module, mut log) = (ptr::null_mut(), vec![0u8; 1 << 14]);
        let mut options =
            [JitOption::CU_JIT_ERROR_LOG_BUFFER, JitOption::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the text is terminated, both arrays have two items, and the log is as long as stated.
        let result = unsafe {
            sys::cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 2, options, values)
        };
        let advice = match result {
            CUresult::CUDA_SUCCESS => return Ok(module),
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                return check(result, "loading a kernel").map(|()| module);
            }
            CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => ": update the driver",
            _ => "",
        };
        let log = Some(text(&log)).filter(|log| !log.is_empty());
        let log = log.map(|log| format!("\nThe JIT's log:\n{log}")).unwrap_or_default();
        Err(Error::Device(format!(
            "the driver cannot compile the kernel ({result:?}){advice}{log}"
        )))
    }
}

impl Device for Gpu {
    fn card(&self) -> &Card {
        &self.card
    }

    fn load(self: Arc<Self>, ptx: &str, entry: &str) -> Result<Box<dyn Program>> {
        self.bind()?;
        let (module, most) = (Handle(self.compile(ptx)?), self.card.shared_bytes as c_int);
        let mut loaded = Module { gpu: self, module, function: Handle(ptr::null_mut()) };
        let entry = CString::new(entry).expect("entry names have no NUL");
        let (module, entry) = (loaded.module.0, entry.as_ptr());
        loaded.function.0 =
            query!("finding a kernel", cuModuleGetFunction(ptr::null_mut(), module, entry))?;
        let limit = FunctionAttribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function's module is loaded.
        let result = unsafe { sys::cuFuncSetAttribute(loaded.function.0, limit, most) };
        check(result, "loading a kernel")?;
        Ok(Box::new(loaded))
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.bind()?;
        query!("allocating", cuMemAlloc_v2(0, bytes)).map_err(|error| {
            let mut total = 0;
            match (error, query!("measuring its memory", cuMemGetInfo_v2(0, &mut total))) {
                (Error::OutOfMemory(_), Ok(free)) => Error::OutOfMemory(format!(
                    "the {} has too little memory: {} MB more are needed, and {} of its {} MB are \
                     free; use fewer vectors, a larger card or the cpu back end",
                    self.card.name,
                    bytes.div_ceil(1_000_000),
                    free / 1_000_000,
                    total / 1_000_000,
                )),
                (error, _) => error,
            }
        })
    }

    fn free(&self, address: u64) {
        // After a failure the context is lost with all its memory, and the cause has been reported.
        if self.synchronize().is_ok() {
            // SAFETY: `Buffer` frees its own allocation, once, and no launch still uses it.
            let _ = unsafe { sys::cuMemFree_v2(address) };
        }
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.bind()?;
        let (from, length) = (bytes.as_ptr().cast(), bytes.len());
        // SAFETY: `Buffer` checked the length, and the call has staged pageable memory when it returns.
        let result = unsafe { sys::cuMemcpyHtoDAsync_v2(address, from, length, self.stream.0) };
        check(result, "receiving data")
    }

    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.bind()?;
        let (to, length) = (bytes.as_mut_ptr().cast(), bytes.len());
        // SAFETY: `Buffer` checked the length, and the copy ends before `bytes` is given back.
        let result = unsafe { sys::cuMemcpyDtoHAsync_v2(to, address, length, self.stream.0) };
        check(result, "sending data")?;
        self.synchronize()
    }

    fn synchronize(&self) -> Result<()> {
        self.bind()?;
        // SAFETY: the stream lives as long as `self`.
        check(unsafe { sys::cuStreamSynchronize(self.stream.0) }, "running a kernel")
    }

    fn free_bytes(&self) -> Result<u64> {
        self.bind()?;
        let mut total = 0;
        Ok(query!("measuring its memory", cuMemGetInfo_v2(0, &mut total))? as u64)
    }

    fn raw_stream(&self) -> Result<Option<usize>> {
        self.bind().map(|()| Some(self.stream.0.expose_provenance()))
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if !self.stream.0.is_null() && self.bind().is_ok() {
            // SAFETY: the stream is ours, and nothing uses it any more.
            let _ = unsafe { sys::cuStreamDestroy_v2(self.stream.0) };
        }
    }
}

impl Module {
    fn launch_early(&self, launch: Launch, arguments: &mut [*mut c_void]) -> Result<()> {
        // SAFETY: the attribute is plain data, and its kind 0 is the one to ignore.
        let mut early: sys::CUlaunchAttribute = unsafe { std::mem::zeroed() };
        early.id = sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
        early.value.programmaticStreamSerializationAllowed = 1;
        let configuration = sys::CUlaunchConfig {
            gridDimX: launch.grid[0],
            gridDimY: launch.grid[1],
            gridDimZ: 1,
            blockDimX: launch.threads,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: launch.shared_bytes,
            hStream: self.gpu.stream.0,
            attrs: &mut early,
            numAttrs: 1,
        };
        let (function, arguments) = (self.function.0, arguments.as_mut_ptr());
        // SAFETY: as for a plain launch, and the configuration points to one live attribute.
        let result =
            unsafe { sys::cuLaunchKernelEx(&configuration, function, arguments, ptr::null_mut()) };
        check(result, "launching a kernel")
    }
}

impl Program for Module {
    fn launch(&self, launch: Launch, arguments: &[u64]) -> Result<()> {
        self.gpu.bind()?;
        let mut pointers = [ptr::null_mut::<c_void>(); MAX_ARGUMENTS];
        for (pointer, argument) in pointers[..arguments.len()].iter_mut().zip(arguments) {
            *pointer = ptr::from_ref(argument).cast_mut().cast();
        }
        if launch.early {
            return self.launch_early(launch, &mut pointers);
        }
        let Launch { grid: [x, y], threads, shared_bytes, .. } = launch;
        let (function, stream) = (self.function.0, self.gpu.stream.0);
        // SAFETY: there is an argument for each parameter, and a 32-bit one is the first half of its
        // little-endian word. The kernel stays within the arrays of its layout.
        let result = unsafe {
            let (arguments, none) = (pointers.as_mut_ptr(), ptr::null_mut());
            sys::cuLaunchKernel(
                function,
                x,
                y,
                1,
                threads,
                1,
                1,
                shared_bytes,
                stream,
                arguments,
                none,
            )
        };
        check(result, "launching a kernel")
    }

    fn registers(&self) -> Result<u32> {
        self.gpu.bind()?;
        let (attribute, function) =
            (FunctionAttribute::CU_FUNC_ATTRIBUTE_NUM_REGS, self.function.0);
        Ok(query!("describing a kernel", cuFuncGetAttribute(0, attribute, function))? as u32)
    }

    fn resident_blocks(&self, threads: u32, shared_bytes: u32) -> Result<u32> {
        self.gpu.bind()?;
        let (function, threads, shared) =
            (self.function.0, threads as c_int, shared_bytes as usize);
        let blocks = query!(
            "describing a kernel",
            cuOccupancyMaxActiveBlocksPerMultiprocessor(0, function, threads, shared)
        );
        Ok(blocks?.max(1) as u32)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if self.gpu.synchronize().is_ok() {
            // SAFETY: the module is ours, and no launch still uses it.
            let _ = unsafe { sys::cuModuleUnload(self.module.0) };
        }
    }
}
