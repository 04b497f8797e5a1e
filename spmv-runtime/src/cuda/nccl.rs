//! Pieces that go straight from card to card, through NCCL if every member has it.
//!
//! The library is loaded at run time: `libnccl.so.2`, or the file that `SPMV_NCCL` names.

use std::{
    ffi::{CStr, c_char, c_int, c_void},
    ops::Range,
    ptr,
    sync::{Arc, LazyLock, mpsc},
    time::Duration,
};

use libloading::Library;

use super::device::Device;
use crate::{Error, cluster::Share, error::Result};

/// How long the members may take to find each other.
const PATIENCE: Duration = Duration::from_secs(120);
/// `ncclUint8`.
const BYTES: c_int = 1;

/// `ncclUniqueId`: 128 opaque bytes.
#[derive(Clone, Copy)]
#[repr(C)]
struct UniqueId([u64; 16]);

type Handle = *mut c_void;
type Broadcast = unsafe extern "C" fn(u64, u64, usize, c_int, c_int, Handle, usize) -> c_int;

struct Functions {
    unique_id: unsafe extern "C" fn(*mut UniqueId) -> c_int,
    init: unsafe extern "C" fn(*mut Handle, c_int, UniqueId, c_int) -> c_int,
    abort: unsafe extern "C" fn(Handle) -> c_int,
    group_start: unsafe extern "C" fn() -> c_int,
    group_end: unsafe extern "C" fn() -> c_int,
    broadcast: Broadcast,
    describe: unsafe extern "C" fn(c_int) -> *const c_char,
    _library: Library,
}

static FUNCTIONS: LazyLock<Option<Functions>> = LazyLock::new(|| {
    let name = std::env::var_os("SPMV_NCCL").unwrap_or("libnccl.so.2".into());
    if name == "off" {
        return None;
    }
    // SAFETY: the library is NCCL 2, whose functions have these signatures, and it stays loaded.
    unsafe {
        let library = Library::new(&name).ok()?;
        Some(Functions {
            unique_id: *library.get("ncclGetUniqueId").ok()?,
            init: *library.get("ncclCommInitRank").ok()?,
            abort: *library.get("ncclCommAbort").ok()?,
            group_start: *library.get("ncclGroupStart").ok()?,
            group_end: *library.get("ncclGroupEnd").ok()?,
            broadcast: *library.get("ncclBroadcast").ok()?,
            describe: *library.get("ncclGetErrorString").ok()?,
            _library: library,
        })
    }
});

/// A group's communicator.
pub(super) struct Nccl {
    functions: &'static Functions,
    handle: Handle,
}

// SAFETY: a communicator may be used from any thread, one at a time, and `Nccl` is not `Sync`.
unsafe impl Send for Nccl {}

impl Nccl {
    /// All members call this together, and all get `None` if any lacks the library or is refused,
    /// as two on one card are.
    pub fn connect(device: &Arc<dyn Device>, share: &Share) -> Result<Option<Self>> {
        let functions = device.raw_stream()?.and_then(|_| FUNCTIONS.as_ref());
        let mut id = UniqueId([0; 16]);
        // SAFETY: the pointer is to an identifier.
        let mut draw = |it: &Functions| unsafe { (it.unique_id)(&mut id) } == 0;
        let ready = functions.filter(|it| share.member > 0 || draw(it));
        let everyone = |holds: bool| Ok::<_, Error>(!share.gather(&[holds.into()])?.contains(&0));
        let (true, Some(functions)) = (everyone(ready.is_some())?, ready) else { return Ok(None) };
        let first = share.gather(&id.0)?;
        id.0.copy_from_slice(&first[..16]);

        // If one member fails here, the others can wait for it for ever, so they do it on a thread.
        let (members, member) = (share.cut.members as c_int, share.member as c_int);
        let (device, (answer, answered)) = (device.clone(), mpsc::channel());
        let init = move || {
            let (mut handle, is_current) = (ptr::null_mut(), device.raw_stream().is_ok());
            // SAFETY: the pointer is to a handle, and the card's context is current.
            let made =
                is_current && unsafe { (functions.init)(&mut handle, members, id, member) } == 0;
            drop(answer.send(made.then(|| Self { functions, handle })));
        };
        std::thread::Builder::new().spawn(init).map_err(|error| failure(&error.to_string()))?;
        let own = answered.recv_timeout(PATIENCE);
        let own = own.map_err(|_| failure("the members of a group did not find each other"))?;
        Ok(if everyone(own.is_some())? { own } else { None })
    }

    /// Queues the exchange of a chunk on `device`. Piece i, at these addresses, is member i's.
    pub fn share(
        &self,
        device: &dyn Device,
        pieces: impl Iterator<Item = Range<u64>>,
    ) -> Result<()> {
        let (it, stream) = (self.functions, device.raw_stream()?.unwrap_or(0));
        // SAFETY: the call takes no argument.
        self.check(unsafe { (it.group_start)() })?;
        let statuses = pieces.zip(0..).filter(|piece| !piece.0.is_empty()).map(|(piece, root)| {
            let (at, bytes) = (piece.start, (piece.end - piece.start) as usize);
            // SAFETY: the piece lies in a buffer that the caller keeps until the stream is idle.
            unsafe { (it.broadcast)(at, at, bytes, BYTES, root, self.handle, stream) }
        });
        let worst = statuses.max().unwrap_or(0);
        // SAFETY: the call takes no argument, and ends the group begun above.
        self.check(unsafe { (it.group_end)() }).and(self.check(worst))
    }

    fn check(&self, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: NCCL has a static, terminated text for every status.
        let cause = unsafe { CStr::from_ptr((self.functions.describe)(status)) }.to_string_lossy();
        Err(failure(&cause))
    }
}

fn failure(cause: &str) -> Error {
    Error::Device(format!("NCCL failed: {cause}; SPMV_NCCL=off goes through the host"))
}

impl Drop for Nccl {
    fn drop(&mut self) {
        // SAFETY: the handle is ours. Unlike `ncclCommDestroy`, this waits for no other member.
        unsafe { (self.functions.abort)(self.handle) };
    }
}
