//! NumPy's .npz files.
