//! What can go wrong.

/// A rejected text, launch or host access, or a trap in a kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not in the subset of PTX that the interpreter knows.
    #[error("line {line}: `{text}`: {cause}")]
    Syntax {
        /// The line's number, from 1.
        line: usize,
        /// The line itself.
        text: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The launch does not suit the kernel.
    #[error("cannot launch `{entry}`: {cause}")]
    Launch {
        /// The kernel's name.
        entry: String,
        /// What is wrong with the launch.
        cause: String,
    },
    /// A thread did something undefined.
    #[error("line {line}: `{text}`: block ({}, {}), thread {thread}: {cause}", block[0], block[1])]
    Trap {
        /// The line's number, from 1.
        line: usize,
        /// The line itself.
        text: String,
        /// The block's place in the grid.
        block: [u32; 2],
        /// The thread's place in the block.
        thread: u32,
        /// What the thread did.
        cause: String,
    },
    /// The host read or wrote memory that it may not.
    #[error("host access of {bytes} bytes at {address:#x}: {cause}")]
    Access {
        /// Where the access starts.
        address: u64,
        /// Its length.
        bytes: usize,
        /// What is wrong with it.
        cause: String,
    },
}

/// Line `number` of `text`, counted from 1, for a message.
pub(crate) fn quote(text: &str, number: usize) -> String {
    text.lines().nth(number - 1).unwrap_or_default().trim().to_owned()
}
