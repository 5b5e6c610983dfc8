fn main() -> Result<(), clspawn_spirv::Error> {
    clspawn_spirv::Builder::new("kinds.cl").build().map(drop)
}
