//! Links `clspawn-layer` as a shared object; see `layer/main.rs`.

fn main() {
    let exports = std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default() + "/layer/exports.map";
    for argument in [
        "-shared",
        "-Wl,--undefined=clGetLayerInfo,--undefined=clInitLayer",
        // Its threads and its exit handler may outlast the loader's interest in it.
        "-Wl,-z,nodelete",
        "-Xlinker",
        &format!("--version-script={exports}"),
    ] {
        println!("cargo::rustc-link-arg-bin=clspawn-layer={argument}");
    }
    println!("cargo::rerun-if-changed=layer/exports.map");
}
