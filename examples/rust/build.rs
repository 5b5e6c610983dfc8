// build.rs
fn main() -> Result<(), clspawn_spirv::Error> {
    clspawn_spirv::Builder::new("tree.cl").build().map(drop)
}
