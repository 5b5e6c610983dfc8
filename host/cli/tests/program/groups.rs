//! `clspawn run` on several devices.

use serde_json::json;

use crate::Folder;

const KERNEL: &str = "
kernel void squares(global const float* by, global uint* out, global uint* total, global int* top) {
    uint i = get_global_id(0), square = i * i * (uint)by[1];
    out[i] = square;
    atomic_add(total, square);
    atomic_max(top, square);
}";
const RUN: &str = "run squares.cl --global 8 --arg by=@in.npy --arg out=zeros:8 --arg total=zeros:1 \
    --arg top=zeros:1 --print out --print total --print top";
const ROLES: &str = "--role out=sliced --role total=sum --role top=max";

#[test]
fn any_choice_of_devices_gives_one_result() {
    let folder = Folder::new();
    folder.write("squares.cl", KERNEL);
    let expected = json!({"out": [0, 2, 8, 18, 32, 50, 72, 98], "total": [280], "top": [98]});
    let listed = folder.json("devices --json").as_array().unwrap().len();
    let each: String = (0..listed).map(|index| format!(" --device {index}")).collect();
    for (before, after, devices) in [
        ("", "--device portable --split 2", Some(2)),
        ("", &format!("{each} --device 0"), Some(listed)),
        ("", "--device all", None),
        ("CLSPAWN_DEVICE=all", "--timeout 60", None),
    ] {
        let report = folder.json(&format!("{before} {RUN} {ROLES} {after} --json"));
        assert_eq!(report["buffers"], expected, "{report}");
        let parts = report["devices"].as_array().unwrap();
        assert!(devices.is_none_or(|count| count == parts.len()), "{report}");
        assert_eq!(parts.iter().map(|part| part["items"].as_u64().unwrap()).sum::<u64>(), 8);
        assert!(["device", "path", "reason"].iter().all(|key| report[key].is_string()), "{report}");
    }
    assert!(folder.output(&format!("{RUN} {ROLES} --device all")).contains("total = [280]\n"));

    for (options, status, cause) in [
        ("--device all --role out=sliced", 2, "add --role total=ROLE with shared, sliced"),
        ("--device all --role out=mean", 2, "`mean` is not shared"),
        ("--role outt=sum", 2, "no argument `outt`"),
        (&format!("{ROLES} --device all --role out=sliced:3 --device abacus"), 1, "`abacus`"),
        (
            &format!("{ROLES} --device portable --split 2 --role total=shared"),
            1,
            "kernel wrote to it",
        ),
        (&format!("{ROLES} --split 0"), 1, "into 0 sub-devices"),
    ] {
        folder.fails(&format!("{RUN} {options}"), status, cause);
    }
}
