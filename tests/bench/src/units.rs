//! Figures with three significant digits.

fn digits(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}

pub fn ratio(value: f64) -> String {
    format!("{}x", digits(value))
}

pub fn time(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{} s", digits(seconds)),
        1e-3.. => format!("{} ms", digits(seconds * 1e3)),
        _ => format!("{} us", digits(seconds * 1e6)),
    }
}

pub fn bytes(count: u64) -> String {
    let (shift, unit) = match count {
        0x4000_0000.. => (30, "GiB"),
        0x10_0000.. => (20, "MiB"),
        _ => (10, "KiB"),
    };
    format!("{} {unit}", digits(count as f64 / f64::from(1 << shift)))
}
