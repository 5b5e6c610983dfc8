//! What the layer has seen, which the test in the same process reads and changes.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::sync::{LazyLock, Mutex, MutexGuard};

use crate::hooks::{Function, Role};
use crate::{Effect, Fault, Plan, Target};

#[derive(Default)]
pub struct State {
    pub plan: Plan,
    /// The calls that were a fault's target.
    pub struck: Vec<&'static str>,
    /// The calls that the disguised device would not have allowed.
    pub violations: Vec<String>,
    pub(crate) sites: BTreeSet<Vec<usize>>,
    is_lost: bool,
    objects: BTreeMap<usize, Object>,
}

struct Object {
    creator: &'static str,
    references: u32,
    bytes: usize,
}

/// What has been created and not released.
#[derive(Debug, Default, PartialEq)]
pub struct Live {
    /// The references, by the function that created the object.
    pub references: BTreeMap<&'static str, u32>,
    pub buffer_bytes: usize,
}

type Shared = LazyLock<Mutex<State>>;

#[unsafe(no_mangle)]
pub(crate) static CLSPAWN_FAULTS_STATE: Shared =
    LazyLock::new(|| Mutex::new(State { plan: Plan::of_process(), ..State::default() }));

/// The state of the shared object, not of the copy of this crate that the test is linked with.
pub fn state() -> MutexGuard<'static, State> {
    let file = CString::new(crate::layer().as_os_str().as_bytes()).unwrap();
    // SAFETY: both copies come from one run of the compiler, so they agree on the type, and the
    // shared object stays loaded.
    let shared = unsafe {
        let library = libc::dlopen(file.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "cannot load {file:?}");
        libc::dlsym(library, c"CLSPAWN_FAULTS_STATE".as_ptr()).cast::<Shared>().as_ref()
    };
    shared.unwrap().lock().unwrap()
}

impl State {
    /// Replaces the fault, which brings a lost device back. Returns what the last one struck.
    pub fn set_fault(&mut self, fault: Option<Fault>) -> Vec<&'static str> {
        (self.plan.fault, self.is_lost) = (fault, false);
        std::mem::take(&mut self.struck)
    }

    pub fn live(&self) -> Live {
        self.objects.values().fold(Live::default(), |mut live, object| {
            *live.references.entry(object.creator).or_default() += object.references;
            Live { buffer_bytes: live.buffer_bytes + object.bytes, ..live }
        })
    }

    pub(crate) fn fails(&mut self, Function { name, role, .. }: Function) -> bool {
        let Some(Fault(target, effect)) = &mut self.plan.fault else { return false };
        if role == Role::Releases {
            return self.is_lost && *effect == Effect::LostWithReleases;
        }
        if !self.struck.is_empty() && *effect != Effect::Each {
            return self.is_lost && role != Role::OnHost;
        }
        let is_target = match target {
            Target::Call(function, _) if function != name => false,
            Target::Call(_, spared) => std::mem::replace(spared, spared.saturating_sub(1)) == 0,
            Target::NewSite => self.sites.insert(call_stack()),
        };
        if is_target {
            self.struck.push(name);
            self.is_lost = matches!(effect, Effect::Lost | Effect::LostWithReleases);
        }
        is_target
    }

    /// Asking for a default queue again gives the same one.
    pub(crate) fn created(&mut self, handle: usize, creator: &'static str, bytes: usize) {
        self.objects.entry(handle).or_insert(Object { creator, references: 0, bytes });
        self.retained(handle);
    }

    pub(crate) fn retained(&mut self, handle: usize) {
        self.objects.entry(handle).and_modify(|object| object.references += 1);
    }

    pub(crate) fn released(&mut self, handle: usize, function: &str) {
        match self.objects.get_mut(&handle) {
            Some(Object { references: 1, .. }) => drop(self.objects.remove(&handle)),
            Some(object) => object.references -= 1,
            None => self.violations.push(format!("{function} of an object that is not alive")),
        }
    }
}

fn call_stack() -> Vec<usize> {
    let mut addresses = [0_usize; 128];
    // SAFETY: there is room for that many.
    let depth = unsafe { libc::backtrace(addresses.as_mut_ptr().cast(), addresses.len() as i32) };
    addresses[..depth as usize].to_vec()
}
