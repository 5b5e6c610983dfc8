//! The passes that see SPIR-V; see [`clspawn_fuzz::reader`].

#![cfg_attr(fuzzing, no_main)]

clspawn_fuzz::target!(reader);
