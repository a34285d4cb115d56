//! The allocator, and what happens when it has nothing left.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use mimalloc::MiMalloc;

/// mimalloc reuses freed memory and asks for large pages, where the system's allocator spends
/// longer on page faults than a small fit spends on arithmetic.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

static MAY_EXIT: AtomicBool = AtomicBool::new(false);

/// Makes a lack of memory an error like any other, in place of a panic or an abort. Only the
/// command may ask for this, since the Python package shares the allocator.
pub fn exit_when_memory_runs_out() {
    MAY_EXIT.store(true, Ordering::Relaxed);
}

fn checked(block: *mut u8, bytes: usize) -> *mut u8 {
    if block.is_null() && MAY_EXIT.load(Ordering::Relaxed) {
        // The lock is kept, so that only one thread reports. Nothing here allocates.
        let mut stderr = io::stderr().lock();
        let _ = writeln!(
            stderr,
            "error: there is not enough memory for another {} MiB; allow the run more, or give it \
             fewer samples or --threads",
            bytes.div_ceil(1 << 20)
        );
        std::process::exit(1);
    }
    block
}

// SAFETY: each call goes to mimalloc as it came, its result comes back unchanged, and nothing
// unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { MiMalloc.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { MiMalloc.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { MiMalloc.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
