//! Many buffers as one argument.

use std::sync::LazyLock;

use clspawn::{Argument, BufferSet, Bundle, Launch, Program};

use crate::{compile, devices, is_simulator, paths};

static BUNDLE: LazyLock<Bundle> = LazyLock::new(|| compile(include_str!("sets.cl")));

fn numbers(first: usize, length: usize) -> Vec<f32> {
    (first..first + length).map(|number| number as f32).collect()
}

fn count_up(program: &Program, set: &BufferSet<f32>, tile: usize) {
    let (lengths, tiles) = (set.lengths::<u64>().unwrap(), set.tiles(tile).unwrap());
    let launch = program.kernel("count_up").unwrap().arg(set).arg(&lengths).arg(&tiles);
    launch.arg(tile as u32).run([tile, tiles.len()]).unwrap();
}

#[test]
fn kernels_and_their_children_reach_every_member_on_every_path() {
    for device in devices() {
        let program = Program::load(&device, &BUNDLE).unwrap();
        let mut model: Vec<_> = [3, 0, 1, 70, 33, 0].map(|length| numbers(length, length)).into();
        let set = device.buffer_set(&model).unwrap();
        let lengths = set.lengths::<u32>().unwrap();
        for path in paths(&device) {
            let launch = program.kernel("scale").unwrap().arg(&set).arg(&lengths).arg(2.0_f32);
            assert_eq!(launch.path(path).run(set.len()).unwrap().launches, 8, "{device} {path}");
            model.iter_mut().flatten().for_each(|number| *number *= 2.0);
            model
                .iter_mut()
                .filter_map(|member| member.first_mut())
                .for_each(|first| *first += 1.0);
            assert_eq!(set.read_all().unwrap(), model, "{device} {path}");
        }
    }
}

#[test]
fn a_set_follows_a_model_through_random_changes_and_holds_a_million_members() {
    for device in devices() {
        let program = Program::load(&device, &BUNDLE).unwrap();
        follow_a_model(&program);
        let members = if is_simulator(&device) { 1000 } else { 1_000_000 };
        let all = numbers(0, members + 2);
        let model: Vec<_> = (0..members).map(|index| &all[index..][..index % 3 + 1]).collect();
        let set = device.buffer_set(&model).unwrap();
        count_up(&program, &set, 4);
        let found = set.read_all().unwrap();
        let is_right = |index: usize| found[index] == numbers(index + 1, index % 3 + 1);
        assert_eq!((0..members).find(|&index| !is_right(index)), None, "{device}");
    }
}

fn follow_a_model(program: &Program) {
    let (device, mut random) = (program.device(), fastrand::Rng::with_seed(1));
    let (mut set, mut model) =
        (device.zero_set(&[2, 0, 5]).unwrap(), vec![vec![0.0; 2], vec![], vec![0.0; 5]]);
    // The longest fill several slabs.
    let longest = if is_simulator(device) { 40 } else { 200_000 };
    for step in 0..120 {
        let index = random.usize(..model.len());
        let length = random.choice([0, 1, 31, 32, 33, longest]).unwrap();
        match random.u8(..8) {
            0 if model.len() > 1 => {
                set.remove(index).unwrap();
                model.remove(index);
            }
            1 if model.len() > 1 => {
                set.swap_remove(index).unwrap();
                model.swap_remove(index);
            }
            2 => {
                model[index] = numbers(step, model[index].len());
                set.write(index, &model[index]).unwrap();
            }
            3 => {
                let member = set.member(index).unwrap();
                program.kernel("negate").unwrap().arg(&member).run(member.len()).unwrap();
                model[index].iter_mut().for_each(|number| *number *= -1.0);
            }
            4 => {
                count_up(program, &set, 32);
                model.iter_mut().flatten().for_each(|number| *number += 1.0);
            }
            _ => {
                model.push(numbers(step, length));
                assert_eq!(set.push(&model[set.len()]).unwrap(), model.len() - 1);
            }
        }
        let index = index.min(model.len() - 1);
        assert!(set.read(index).unwrap() == model[index], "{device}, step {step}");
    }
    assert!(set.read_all().unwrap() == model, "{device}");
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    for device in devices() {
        let program = Program::load(&device, &BUNDLE).unwrap();
        let mut set = device.buffer_set(&[numbers(0, 300)]).unwrap();
        let (integers, plain) =
            (device.zero_set::<i32>(&[1]).unwrap(), device.zeros::<f32>(2).unwrap());
        let lengths = device.zeros::<u32>(1).unwrap();
        let scale = |first: Argument| {
            Launch::new(&program, "scale").arg(first).arg(&lengths).arg(1.0_f32).run(1).unwrap_err()
        };
        for (error, cause) in [
            (set.read(1).unwrap_err(), "no member 1 in a buffer set of 1"),
            (set.remove(7).unwrap_err(), "no member 7"),
            (set.write(0, &[1.0]).unwrap_err(), "1 elements to a member of 300"),
            (set.lengths::<u8>().unwrap_err(), "300 does not fit the type u8"),
            (set.tiles(0).unwrap_err(), "at least 1 element"),
            (device.zero_set::<u64>(&[1, usize::MAX]).unwrap_err(), "a member's size in bytes"),
            (scale((&integers).into()), "cannot take a buffer set of i32"),
            (scale((&plain).into()), "it takes a buffer set"),
            (
                Launch::new(&program, "negate").arg(&set).run(1).unwrap_err(),
                "cannot take a buffer set",
            ),
        ] {
            assert!(error.to_string().contains(cause), "{device}: {error}");
        }
        assert_eq!(set.read_all().unwrap(), [numbers(0, 300)]);
    }
}
