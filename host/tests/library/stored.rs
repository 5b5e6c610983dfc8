//! Bundles that earlier releases wrote. The files are never made anew.

use clspawn::{Bundle, Device, Path, Program};

const VERSION_1: &[u8] = include_bytes!("stored/version1.clspawn");

#[test]
fn a_version_1_bundle_opens_whole_and_runs_on_every_path() {
    let bundle = Bundle::from_bytes(VERSION_1).unwrap();
    let everything = bundle.kernel("everything").unwrap();
    let names = Vec::from_iter(everything.parameters.iter().map(|each| each.name.as_str()));
    assert_eq!(names, ["items", "table", "scratch", "one", "set", "image", "sampler", "queue"]);
    assert_eq!(everything.required_local_size, Some([8, 2, 1]));
    assert!(everything.parameters[4].member.is_some());
    assert!(bundle.source().unwrap().contains("visit(count, depth - 1)"));

    for device in Device::all().unwrap() {
        let program = Program::load(&device, &bundle).unwrap();
        for path in
            Path::CONCRETE.into_iter().filter(|&path| device.eligibility(path).is_eligible())
        {
            let count = device.zeros::<u32>(1).unwrap();
            program.kernel("grow").unwrap().arg(&count).arg(4_u32).path(path).run(1).unwrap();
            assert_eq!(count.read().unwrap(), [31], "{path} on {device}");
        }
    }
}
