//! Lowering and both emitters; see [`clspawn_fuzz::lowering`].

#![cfg_attr(fuzzing, no_main)]

clspawn_fuzz::target!(lowering);
