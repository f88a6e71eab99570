//! What libgit2 can be told only for the whole process, and so all of our unsafe code.
//!
//! It reads a server's list of references to its end, with no callback that could stop it. So it is
//! given an allocator that can say no.

#![expect(unsafe_code, reason = "git2 has no safe way to set these")]

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::sync::Once;

/// An object is unpacked whole, with each one that it is stored as a change to.
pub const MAX_OBJECT_MEGABYTES: usize = 512;

thread_local! {
    /// How many more bytes this thread may ask for, if there is a limit.
    static ALLOWANCE: Cell<Option<usize>> = const { Cell::new(None) };
}

/// `git_allocator`, of `git2/sys/alloc.h`.
#[repr(C)]
struct Allocator {
    allocate: unsafe extern "C" fn(usize, *const c_char, c_int) -> *mut c_void,
    reallocate: unsafe extern "C" fn(*mut c_void, usize, *const c_char, c_int) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
}

/// Comes before a store is opened or a connection made.
pub fn prepare() {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| {
        let allocator = Allocator {
            allocate,
            reallocate,
            free: libc::free,
        };
        libgit2_sys::init();
        // SAFETY: each option gets the type that libgit2 documents, and it copies the struct. Every
        // user of the library first waits for this block. Its own allocator is the C library's too,
        // so ours can free what that gave out.
        unsafe {
            libgit2_sys::git_libgit2_opts(
                libgit2_sys::GIT_OPT_SET_ALLOCATOR as c_int,
                &raw const allocator,
            );
            libgit2_sys::git_libgit2_opts(
                libgit2_sys::GIT_OPT_SET_PACK_MAX_OBJECT_SIZE as c_int,
                MAX_OBJECT_MEGABYTES << 20,
            );
        }
    });
}

/// How long a server may be silent. libgit2 waits for ever unless it is told, and only the first
/// call tells it.
pub fn set_timeouts(milliseconds: i32) {
    static SET: Once = Once::new();
    prepare();
    // SAFETY: libgit2 reads these two integers only when it connects, and every connection first
    // waits for this block.
    SET.call_once(|| unsafe {
        // Neither fails for a positive number.
        let _ = git2::opts::set_server_connect_timeout_in_milliseconds(milliseconds);
        let _ = git2::opts::set_server_timeout_in_milliseconds(milliseconds);
    });
}

/// Runs `work`, in which libgit2 may ask for this much memory in all. `None` if it asked for more.
pub fn within_memory<T>(megabytes: usize, work: impl FnOnce() -> T) -> Option<T> {
    ALLOWANCE.set(Some(megabytes << 20));
    let outcome = work();
    ALLOWANCE.take().map(|_| outcome)
}

/// One refusal lifts the limit, so that libgit2 has the memory to report it and to tidy up.
fn is_allowed(bytes: usize) -> bool {
    let Some(left) = ALLOWANCE.get() else {
        return true;
    };
    ALLOWANCE.set(left.checked_sub(bytes));
    bytes <= left
}

unsafe extern "C" fn allocate(bytes: usize, file: *const c_char, line: c_int) -> *mut c_void {
    // SAFETY: to reallocate nothing is to allocate.
    unsafe { reallocate(std::ptr::null_mut(), bytes, file, line) }
}

unsafe extern "C" fn reallocate(
    block: *mut c_void,
    bytes: usize,
    _file: *const c_char,
    _line: c_int,
) -> *mut c_void {
    if !is_allowed(bytes) {
        return std::ptr::null_mut();
    }
    // SAFETY: libgit2 passes null or a block that came from the C library.
    unsafe { libc::realloc(block, bytes) }
}
