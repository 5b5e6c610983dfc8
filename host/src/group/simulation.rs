//! The ledger on modelled devices and a modelled clock.

use std::ops::Range;

use super::experience::{Experience, Setting};
use super::ledger::{Claim, Ledger};
use super::pace::Capacity;
use crate::range::NdRange;

#[derive(Clone, Copy)]
struct Model {
    /// The work that it does in a second, and what the inventory would guess.
    speed: f64,
    estimate: f64,
    capacity: Capacity,
    fault: Option<(f64, Fault)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Fails,
    Hangs,
}

const CORE: Model = Model {
    speed: 1.0,
    estimate: 1.0,
    capacity: Capacity { step: 1, wave: 1.0, overhead: 1e-4 },
    fault: None,
};
const CPU: Model = Model { capacity: Capacity { wave: 2.0, ..CORE.capacity }, ..CORE };
const GPU: Model = Model {
    speed: 45.0,
    estimate: 45.0,
    capacity: Capacity { wave: 100.0, ..CORE.capacity },
    ..CORE
};

/// Relative costs along a range, from 0 to 1.
const PROFILES: [fn(f64) -> f64; 6] = [
    |_| 1.0,
    |x| x * x * x,
    |x| (1.0 - x).powi(3),
    |x| if (0.4..0.6).contains(&x) { 100.0 } else { 1.0 },
    |x| if x < 0.1 { 100.0 } else { 1.0 },
    |x| 1.01 + (40.0 * x).sin(),
];

/// The work before each index, and in all.
struct Work(Vec<f64>);

impl Work {
    fn new(indices: usize, total: f64, profile: fn(f64) -> f64) -> Self {
        let mut sums = vec![0.0];
        (0..indices).for_each(|i| sums.push(sums[i] + profile(i as f64 / indices as f64)));
        Self(sums.iter().map(|sum| sum * total / sums[indices]).collect())
    }

    fn indices(&self) -> usize {
        self.0.len() - 1
    }

    /// A chunk's last wave is half empty on average, and a small chunk takes a whole one.
    fn seconds(&self, device: &Model, chunk: &Range<usize>) -> f64 {
        let (size, Capacity { wave, overhead, .. }) = (chunk.len() as f64, device.capacity);
        let slots = wave.max(size + (wave - 1.0) / 2.0);
        overhead + (self.0[chunk.end] - self.0[chunk.start]) * slots / size / device.speed
    }

    fn setting(&self) -> Setting {
        Setting {
            range: NdRange::linear(self.indices(), None),
            path: None,
            must_be_stoppable: false,
        }
    }
}

fn experience(devices: &[Model], work: &Work) -> Experience {
    Experience::new(work.setting(), devices.iter().map(|device| device.estimate).collect())
}

/// The time of one run, which must count every index once.
fn run(devices: &[Model], work: &Work, experience: &mut Experience) -> f64 {
    let (mut ledger, _) = experience.plan(work.setting());
    (0..devices.len()).for_each(|i| assert!(ledger.join(i, devices[i].capacity)));
    let (mut now, mut ends, mut counted) = (0.0, vec![None; devices.len()], Vec::new());
    while !ledger.is_done() {
        let next = (0..devices.len())
            .map(|i| advance(&mut ledger, i, &devices[i], &mut ends[i], work, now));
        let (device, time) = next.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        assert!(time.is_finite(), "every device waits for good");
        now = time;
        if ends[device].take().is_some() {
            match devices[device].fault {
                Some((from, Fault::Fails)) if now >= from => ledger.fail(device),
                _ => counted.extend(ledger.finish(device, now).map(|credit| credit.indices)),
            }
        }
    }
    counted.sort_by_key(|chunk| chunk.start);
    let end = counted.iter().try_fold(0, |end, chunk| {
        (chunk.start == end && end % ledger.step == 0).then_some(chunk.end)
    });
    assert_eq!(end, Some(work.indices()), "{counted:?}");
    experience.learn(work.setting(), &ledger, now);
    now
}

/// Gives an idle device a chunk if there is one, and returns when it is next heard of.
fn advance(
    ledger: &mut Ledger,
    position: usize,
    device: &Model,
    end: &mut Option<f64>,
    work: &Work,
    now: f64,
) -> f64 {
    if let Some(end) = *end {
        return end;
    }
    match ledger.claim(position, now) {
        Claim::Chunk(_)
            if device.fault.is_some_and(|(from, how)| how == Fault::Hangs && now >= from) =>
        {
            *end.insert(f64::INFINITY)
        }
        Claim::Chunk(chunk) => *end.insert(now + work.seconds(device, &chunk)),
        Claim::Wait(until) => until.unwrap_or(f64::INFINITY),
    }
}

fn first_run(devices: &[Model], work: &Work) -> f64 {
    run(devices, work, &mut experience(devices, work))
}

#[test]
fn uneven_work_gets_nine_tenths_of_the_summed_speed_whatever_the_estimates() {
    let faster = |speed| Model { speed, ..CORE };
    for devices in [&[CORE; 2][..], &[CORE, faster(5.0)], &[CORE, faster(2.0), faster(0.3), CORE]] {
        for (number, profile) in PROFILES.into_iter().enumerate() {
            let speed: f64 = devices.iter().map(|device| device.speed).sum();
            let work = Work::new(20_000, speed, profile);
            let mut known = experience(devices, &work);
            for seconds in [(); 2].map(|()| run(devices, &work, &mut known)) {
                assert!(1.0 / seconds >= 0.9, "profile {number} at speed {speed}: {seconds} s");
            }
        }
    }
}

#[test]
fn a_distant_device_pulls_its_weight() {
    let distant = Model { capacity: Capacity { overhead: 5e-3, ..CORE.capacity }, ..CORE };
    for profile in &PROFILES[..3] {
        let seconds = first_run(&[CORE, distant], &Work::new(20_000, 2.0, *profile));
        assert!(1.0 / seconds >= 0.9, "{seconds} s");
    }
}

#[test]
fn a_cpu_never_costs_a_gpu_a_twentieth() {
    let sizes = [16, 2000, 26_000, 100_000].into_iter();
    for (indices, (number, profile)) in sizes.flat_map(|n| (0..).zip(PROFILES).map(move |p| (n, p)))
    {
        let work = Work::new(indices, GPU.speed * 0.1, profile);
        for speed in [1e-3, 0.1, 1.0, 10.0] {
            let (alone, both) = (first_run(&[GPU], &work), [GPU, Model { speed, ..CPU }]);
            let seconds = first_run(&both, &work);
            assert!(seconds <= 1.05 * alone, "{indices} of {number}, CPU {speed}: {seconds} s");
        }
    }
}

#[test]
fn repeated_runs_keep_help_only_where_it_pays() {
    let settled = |devices: &[Model], work: &Work| {
        let mut known = experience(devices, work);
        (0..5).map(|_| run(devices, work, &mut known)).last().unwrap()
    };
    let short = Work::new(100_000, GPU.speed * 2e-4, PROFILES[0]);
    assert_eq!(settled(&[GPU, CPU], &short), first_run(&[GPU], &short));
    let (long, strong) = (Work::new(100_000, GPU.speed, PROFILES[0]), Model { speed: 12.0, ..CPU });
    assert!(settled(&[GPU, strong], &long) < 0.88 * first_run(&[GPU], &long));
}

#[test]
fn every_index_counts_once_whichever_devices_fail_or_hang() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let work = Work::new(random.usize(1..3000), 1.0, PROFILES[random.usize(..6)]);
        let step = random.choice([1, 7, 64]).unwrap();
        let mut devices = vec![CORE; random.usize(2..6)];
        for device in &mut devices[1..] {
            let fault = random.choice([Fault::Fails, Fault::Hangs]).unwrap();
            device.fault = Some((random.f64() / 3.0, fault));
            (device.speed, device.estimate) = (0.1 + 3.0 * random.f64(), 0.1 + 9.0 * random.f64());
            device.capacity.step = step;
        }
        let mut known = experience(&devices, &work);
        (0..2).for_each(|_| assert!(run(&devices, &work, &mut known) < 10.0));
    }
}

#[test]
fn a_late_device_cannot_join_once_its_groups_have_been_cut() {
    let mut ledger = Ledger::new(1000, &[1.0; 2], &[1.0; 2], false);
    assert!(ledger.join(0, CORE.capacity));
    assert_eq!(ledger.claim(0, 0.0), Claim::Chunk(0..4));
    assert!(!ledger.join(1, Capacity { step: 8, ..CORE.capacity }));
}
