//! A program's build options, for clspawn's compiler.

use clspawn_spirv::{Compiler, Standard};

/// The options that change what a source means, or whether it compiles. The others only allow a
/// driver to do something, or are a vendor's own.
const FLAGS: [&str; 3] = ["-w", "-Werror", "-cl-single-precision-constant"];

pub(super) struct Options {
    pub compiler: Compiler,
    /// Whether the language is OpenCL C 2.0 or later. Without `-cl-std` it is 1.2.
    pub is_modern: bool,
}

impl Options {
    pub fn parse(text: &str) -> Self {
        let (mut compiler, mut is_modern) = (Compiler::new().include_dir("."), false);
        let mut words = split(text).into_iter();
        while let Some(word) = words.next() {
            let mut value = |prefix| match word.strip_prefix(prefix)? {
                "" => words.next(),
                attached => Some(attached.to_owned()),
            };
            compiler = if let Some(definition) = value("-D") {
                compiler.define(definition)
            } else if let Some(folder) = value("-I") {
                compiler.include_dir(folder.trim_matches('"'))
            } else if let Some(name) = value("-U") {
                compiler.flag(format!("-U{name}"))
            } else if let Some(version) = value("-cl-std=") {
                let version = version.to_uppercase();
                is_modern = version.starts_with("CL2.") || version.starts_with("CL3.");
                let is_3 = version.starts_with("CL3.");
                compiler.standard(if is_3 { Standard::Cl30 } else { Standard::Cl20 })
            } else if word == "-cl-fast-relaxed-math" {
                compiler.define("__FAST_RELAXED_MATH__")
            } else if FLAGS.contains(&word.as_str()) {
                compiler.flag(word)
            } else {
                compiler
            };
        }
        Self { compiler, is_modern }
    }
}

/// Splits at white space outside quotes, and drops the quotes. `\"` stands for a quote that stays.
fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' if let Some(escaped) = characters.next_if(|&next| next == '"' || next == ' ') => {
                word.push(escaped);
            }
            '"' => is_quoted = !is_quoted,
            _ if character.is_whitespace() && !is_quoted => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_keep_a_word_together() {
        let words = split(" -I \"my kernels\"\t-DSUM=\"a + b\" -DNAME=\\\"x\\\" -DC='c'\n");
        assert_eq!(words, ["-I", "my kernels", "-DSUM=a + b", "-DNAME=\"x\"", "-DC='c'"]);
    }

    #[test]
    fn the_last_version_counts() {
        for (text, is_modern) in
            [("", false), ("-cl-std=cl3.1", true), ("-cl-std=CL2.0 -cl-std=CL1.2", false)]
        {
            assert_eq!(Options::parse(text).is_modern, is_modern, "{text}");
        }
    }
}
