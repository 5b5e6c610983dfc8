//! Links `clspawn-layer` as a shared object; see `layer/main.rs`.

/// What a loader looks for.
const EXPORTS: [&str; 4] =
    ["clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties", "clDeinitLayer"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let script = std::env::var("OUT_DIR")? + "/exports.map";
    std::fs::write(&script, format!("{{ global: {}; local: *; }};", EXPORTS.join("; ")))?;
    let link = |argument: &str| println!("cargo::rustc-link-arg-bin=clspawn-layer={argument}");
    link("-shared");
    // Its threads and its exit handler may outlast the loader's interest in it.
    link("-Wl,-z,nodelete");
    link("-Xlinker");
    link(&format!("--version-script={script}"));
    EXPORTS.iter().for_each(|name| link(&format!("-Wl,--undefined={name}")));
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
