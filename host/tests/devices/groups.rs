//! One launch on several devices.

use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clspawn::{
    Bundle, Device, DeviceGroup, Eligibility, Error, GroupArgument, GroupLaunch, GroupProgram,
    GroupReport, Launch, Merge, Path, Program, Range,
};

use crate::{compile, cpus, devices, is_simulator};

pub static BUNDLE: LazyLock<Bundle> = LazyLock::new(|| compile(include_str!("groups.cl")));

/// The buffers of the kernel `survey`.
#[derive(Clone, Debug, PartialEq)]
pub struct Survey {
    depths: Vec<u32>,
    words: Vec<u32>,
    leaves: [u32; 1],
    least: [i32; 2],
    most: [f32; 1],
}

impl Survey {
    /// The trees get deeper along the range, up to `deepest`.
    pub fn new(items: usize, deepest: u32) -> Self {
        let depths = (0..items as u32).map(|index| index * (deepest + 1) / items as u32).collect();
        let words = (0..items as u32).collect();
        Self { depths, words, leaves: [1000], least: [0, -9], most: [-1.0] }
    }

    pub fn launch<'a>(&'a mut self, program: &'a GroupProgram, breaks: bool) -> GroupLaunch<'a> {
        let launch = program.kernel("survey").unwrap().shared(&self.depths).sliced(&mut self.words);
        let launch =
            launch.merged(&mut self.leaves, Merge::Sum).merged(&mut self.least, Merge::Min);
        launch.merged(&mut self.most, Merge::Max).arg(i32::from(breaks))
    }

    /// Checks all but the work-item functions against arithmetic.
    pub fn check(&self, report: &GroupReport) {
        let items = self.depths.len();
        let leaves: u32 = self.depths.iter().map(|depth| 1 << depth).sum();
        let found = (self.leaves, self.least, self.most, report.items(), report.launches());
        let launches = u64::from(leaves) - items as u64;
        let expected = ([1000 + leaves], [8 - items as i32, -9], [2.5], items as u64, launches);
        assert_eq!(found, expected, "{report}");
    }

    /// The words as one device leaves them.
    pub fn words_on(&self, program: &Program, range: Range, set: fn(Launch) -> Launch) -> Vec<u32> {
        let device = program.device();
        let (depths, words) =
            (device.buffer(&self.depths).unwrap(), device.buffer(&self.words).unwrap());
        let others = [(); 3].map(|()| device.zeros::<u32>(2).unwrap());
        let launch = program.kernel("survey").unwrap().arg(&depths).arg(&words);
        let launch = others.iter().map(clspawn::Argument::untyped).fold(launch, Launch::arg);
        set(launch.arg(0)).run(range).unwrap();
        words.read().unwrap()
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }
}

fn halves(cpu: &Device) -> GroupProgram {
    DeviceGroup::new(cpu.split(2).unwrap()).unwrap().load(&BUNDLE).unwrap()
}

/// Runs ranges of every kind, and returns the fewest chunks that one was cut into.
fn agrees_with_one_device(program: &GroupProgram, one: &Program, deepest: u32) -> u64 {
    type Case = (Range, fn(Launch) -> Launch);
    let cases: [Case; 6] = [
        (1024.into(), |launch| launch),
        (1001.into(), |launch| launch.local_size(24).offset(5)),
        ([21, 50].into(), |launch| launch.local_size([8, 3]).offset([2, 9])),
        ([32, 64].into(), |launch| launch),
        ([3, 5, 41].into(), |launch| launch.local_size([2, 2, 2])),
        ([300, 1].into(), |launch| launch.local_size([7, 1])),
    ];
    let mut fewest_chunks = u64::MAX;
    for (range, set) in cases {
        let mut survey = Survey::new(range.sizes().iter().product(), deepest);
        let expected = survey.words_on(one, range, set);
        let report = survey.launch(program, false).options(set).run(range).unwrap();
        survey.check(&report);
        assert!(survey.words == expected, "{range}: {report}");
        assert!(report.devices.iter().all(|device| device.failure.is_none()), "{report}");
        fewest_chunks = fewest_chunks.min(report.devices.iter().map(|device| device.chunks).sum());
    }
    fewest_chunks
}

#[test]
fn halves_of_a_cpu_give_the_whole_one_s_results_also_when_one_fails() {
    for cpu in cpus() {
        let (program, one) = (halves(&cpu), Program::load(&cpu, &BUNDLE).unwrap());
        assert!(agrees_with_one_device(&program, &one, 6) > 1, "{cpu}");

        let mut endless = Survey::new(64, 31);
        let brief = |launch| Launch::timeout(launch, Duration::from_millis(50));
        let error = endless.launch(&program, false).options(brief).run(64).unwrap_err();
        assert!(matches!(error, Error::Timeout { still_running: false, .. }), "{error}");
        let cancelled = AtomicBool::new(true);
        let error =
            endless.launch(&program, false).options(|each| each.cancel_on(&cancelled)).run(64);
        assert!(matches!(error, Err(Error::Cancelled)), "{error:?}");

        // The half that fails has by then added to its sums and its slices.
        let (mut survey, range) = (Survey::new(8 * 512, 12), Range::from([8, 512]));
        let expected = survey.words_on(&one, range, |launch| launch.local_size([8, 1]));
        let launch = survey.launch(&program, true);
        let report = launch.options(|each| each.local_size([8, 1])).run(range).unwrap();
        survey.check(&report);
        assert!(survey.words == expected, "{report}");
        let failures: Vec<_> = report.devices.iter().flat_map(|device| &device.failure).collect();
        assert!(failures.len() == 1 && failures[0].contains("refused"), "{report}");
    }
}

#[test]
fn every_runtime_takes_part_in_one_run_on_its_own_path() {
    let all = devices();
    let program = DeviceGroup::new(all.clone()).unwrap().load(&BUNDLE).unwrap();
    let one = Program::load(&cpus()[0], &BUNDLE).unwrap();
    agrees_with_one_device(&program, &one, 9);

    let input: Vec<i32> = (0..100_000).collect();
    let has_native =
        |device: &Device| !matches!(device.eligibility(Path::Native), Eligibility::No(_));
    let mut output = vec![0; input.len()];
    let launch = program.kernel("spread").unwrap().shared(&input).sliced(&mut output);
    let mut launch = launch.arg(input.len() as u32).arg(1_u32).arg(0);
    let report = launch.run(input.len()).unwrap();
    for (device, part) in all.iter().zip(&report.devices) {
        let Some((path, _)) = part.path else { continue };
        assert!(device.eligibility(path).is_eligible(), "{report}");
    }
    // Only the devices that have a forced path stay in, and without any the run fails.
    match launch.options(|each| each.path(Path::Native)).run(input.len()) {
        Ok(report) => all.iter().zip(&report.devices).for_each(|(device, part)| {
            assert!(has_native(device) || part.items == 0, "{report}");
        }),
        Err(error) => assert!(!all.iter().any(has_native), "{error}"),
    }
    assert!(output.iter().copied().eq(1..=100_000));
}

#[test]
fn slices_follow_the_range_and_a_broken_role_is_an_error() {
    let program = halves(&cpus()[0]);
    let input: Vec<i32> = (0..1024).collect();
    let spread = |output: GroupArgument, items, count: u32, stride: u32, scribbles: i32| {
        let launch = program.kernel("spread").unwrap().shared(&input).arg(output);
        launch.arg(count).arg(stride).arg(scribbles).run(items).map(|report| report.items())
    };
    let mut output = vec![0; 1000];
    assert_eq!(spread(GroupArgument::sliced_by(&mut output, 1), 1024, 1000, 1, 0).unwrap(), 1024);
    assert!(output.iter().copied().eq(1..=1000));
    assert_eq!(spread(GroupArgument::sliced(&mut output), 0, 0, 1, 0).unwrap(), 0);
    // A scattered result is a sum.
    let mut scattered = vec![0; 1000];
    spread(GroupArgument::merged(&mut scattered, Merge::Sum), 1000, 1000, 7, 0).unwrap();
    assert!((0..1000).all(|i| scattered[i * 7 % 1000] == i as i32 + 1));

    let mut fault = |items, stride, scribbles| {
        output.fill(0);
        spread(GroupArgument::sliced(&mut output), items, 1000, stride, scribbles).unwrap_err()
    };
    for (error, cause) in [
        (fault(1024, 1, 0), "has 1000 elements, which do not make 1024 equal slices"),
        (fault(1000, 7, 0), "output` of kernel `spread` is sliced, but a work-item wrote outside"),
        (fault(1000, 1, 1), "input` of kernel `spread` is shared input, but the kernel wrote"),
        (
            spread(GroupArgument::sliced(&mut [0.0_f32; 8]), 8, 8, 1, 0).unwrap_err(),
            "buffer of f32",
        ),
        (program.kernel("spread").unwrap().arg(1).run(1).unwrap_err(), "takes 5 arguments"),
    ] {
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn all_uses_this_cpu_once_and_names_add_to_it() {
    let is_cpu = |device: &&Device| cpus().iter().any(|cpu| cpu.index() == device.index());
    let all = DeviceGroup::all().unwrap();
    assert_eq!(all.devices().iter().filter(is_cpu).count(), 1);
    assert!(!all.devices().iter().any(is_simulator));
    let wanted: Vec<_> =
        devices().iter().map(|d| d.index().to_string()).chain(["ALL".into()]).collect();
    assert_eq!(DeviceGroup::select(&wanted).unwrap().devices().len(), devices().len());
    let error = cpus()[0].split(100_000).unwrap_err().to_string();
    assert!(error.contains("into 100000 sub-devices: its number of compute units is"), "{error}");
}
