//! `--role`.
