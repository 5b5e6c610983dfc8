//! Changes whole words and instructions of SPIR-V. A change of bytes rarely gets past the parser.

use clspawn_spirv::words;
use fastrand::Rng;
use rspirv::spirv::MAGIC_NUMBER;

const HEADER_WORDS: usize = 5;
const EDGES: [u32; 10] = [0, 1, 2, 3, 16, 64, 1 << 16, 1 << 30, 1 << 31, u32::MAX];

/// A changed copy of a module, or of a bundle; none if `bytes` do not end with a module.
pub fn mutate(bytes: &[u8], seed: u64) -> Option<Vec<u8>> {
    let start = bytes.windows(4).position(|word| word == MAGIC_NUMBER.to_le_bytes())?;
    let module = words::from_bytes(&bytes[start..]).ok()?;
    let (header, mut rest) = module.split_at_checked(HEADER_WORDS)?;
    let mut code = Vec::new();
    while let Some(first) = rest.first() {
        code.push(rest.split_off(..((first >> 16) as usize).max(1))?.to_vec());
    }
    let mut random = Rng::with_seed(seed);
    for _ in 0..random.usize(1..=2) {
        change(&mut code, &mut random)?;
    }
    code.iter_mut().for_each(|words| words[0] = (words.len() as u32) << 16 | words[0] & 0xffff);
    Some([&bytes[..start], &words::to_bytes(header), &words::to_bytes(&code.concat())].concat())
}

fn change(code: &mut Vec<Vec<u32>>, random: &mut Rng) -> Option<()> {
    let (at, other) = (random.choice(0..code.len())?, random.choice(code.iter())?.clone());
    // The same operand of a like instruction often has the right type.
    let alike = Vec::from_iter(code.iter().filter(|each| each[0] == code[at][0]));
    let (alike, word) = (random.choice(alike)?.clone(), random.usize(..code[at].len()));
    match random.u8(..16) {
        0 => drop(code.remove(at)),
        1 => code.insert(at, other),
        2 => code.swap(at, at.saturating_sub(1)),
        3 => code[at].truncate(word + 1),
        4 => code[at].extend(other.last()),
        5 => code[at][word] = random.choice(EDGES)?,
        6 | 7 => code[at][word] = *other.get(word).or(other.last())?,
        8..=10 => code[at][word] = code[at][word].wrapping_add_signed(random.i32(-4..=4)),
        _ => code[at][word] = *alike.get(word)?,
    }
    Some(())
}
