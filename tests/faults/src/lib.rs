//! An OpenCL loader layer for tests. It fails chosen calls, counts live objects, and makes a device
//! look like another.
//!
//! A test runs itself again with the layer ([`under_faults`]) and then steers it through [`state`].
//! Any other program gets its [`Plan`] from the environment ([`Plan::apply_to`]).

mod disguise;
mod hooks;
mod leaks;
mod plan;
mod process;
mod state;
mod sweep;

pub use disguise::Disguise;
pub use leaks::assert_flat;
pub use plan::{Effect, Fault, Plan, Target};
pub use process::{is_excused, layer, rerun, under_faults};
pub use state::{Live, State, state};
pub use sweep::sweep;
