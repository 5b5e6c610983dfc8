//! Ctrl-C in a program that catches it.
//!
//! Python, for one, acts on the signal only once `clFinish` returns, which an endless recursion never
//! lets it do. The first Ctrl-C is the program's alone, since it may mean "finish this step and save".
//! A second one, with no new launch between them, gives up the launches under way.

use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use libc::{SA_SIGINFO, SIG_DFL, SIG_IGN, SIGINT, sigaction, siginfo_t};

use crate::exit::IS_ENDING;

/// Launches stop between two slices while this is set.
pub(crate) static UNWANTED: AtomicBool = AtomicBool::new(false);
static WAS_PRESSED: AtomicBool = AtomicBool::new(false);
/// The program's own handler.
static THEIRS: AtomicUsize = AtomicUsize::new(0);

/// Called for each launch: the program is not stuck.
pub(crate) fn watch() {
    WAS_PRESSED.store(false, Ordering::Relaxed);
    if UNWANTED.swap(false, Ordering::SeqCst) && IS_ENDING.load(Ordering::SeqCst) {
        UNWANTED.store(true, Ordering::SeqCst);
    }
    // Only once: a handler that came later may call ours, and the two would call each other.
    static WRAP: Once = Once::new();
    WRAP.call_once(|| wrap(action()));
}

fn action() -> sigaction {
    // SAFETY: zeros are a valid action, and the call only fills it in.
    unsafe {
        let mut action = std::mem::zeroed();
        sigaction(SIGINT, null(), &raw mut action);
        action
    }
}

/// Puts our handler in front of the program's, if it has one.
fn wrap(theirs: sigaction) {
    let (sa_sigaction, sa_flags) = (handle as *const () as usize, theirs.sa_flags | SA_SIGINFO);
    if ![SIG_DFL, SIG_IGN, sa_sigaction].contains(&theirs.sa_sigaction) {
        THEIRS.store(theirs.sa_sigaction, Ordering::SeqCst);
        // SAFETY: the function has the type that the flag announces.
        unsafe { sigaction(SIGINT, &sigaction { sa_sigaction, sa_flags, ..theirs }, null_mut()) };
    }
}

extern "C" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
    UNWANTED.fetch_or(WAS_PRESSED.swap(true, Ordering::Relaxed), Ordering::SeqCst);
    let before = action().sa_sigaction;
    // SAFETY: `wrap` stored a handler. The kernel too passes all three arguments to one that takes
    // only the first.
    let theirs = unsafe { std::mem::transmute::<usize, Handler>(THEIRS.load(Ordering::SeqCst)) };
    theirs(signal, info, context);
    // A driver's LLVM has a handler of its own, which puts the program's back and so removes ours.
    Some(action()).filter(|after| after.sa_sigaction != before).into_iter().for_each(wrap);
}
