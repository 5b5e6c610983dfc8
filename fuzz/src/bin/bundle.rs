//! The bundle reader; see [`clspawn_fuzz::bundle`].

#![cfg_attr(fuzzing, no_main)]

clspawn_fuzz::target!(bundle);
