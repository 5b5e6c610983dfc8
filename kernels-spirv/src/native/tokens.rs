//! Just enough of C's syntax to find calls and blocks in preprocessed source.

/// Splits `source` into words, string and character literals, and single other characters. Each
/// token keeps the white space that follows it, so that joining them gives the source back.
pub(super) fn tokenise(source: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let mut tokens = Vec::new();
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' | '\'' => literal_length(rest, first),
            _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (token, tail) = rest.split_at(rest.len() - rest[length..].trim_start().len());
        tokens.push(token);
        rest = tail;
    }
    tokens
}

fn literal_length(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((position, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            _ if character == quote || character == '\n' => return position + 1,
            _ => {}
        }
    }
    text.len()
}

/// The token at `position` without its white space; empty past the end.
pub(super) fn text<'a>(tokens: &[&'a str], position: usize) -> &'a str {
    tokens.get(position).map_or("", |token| token.trim_end())
}

/// The position of the first of `ends` that no bracket opened in `tokens` encloses.
pub(super) fn find_outside_brackets(tokens: &[&str], ends: &[&str]) -> Option<usize> {
    let mut depth = 0_isize;
    tokens.iter().map(|token| token.trim_end()).position(|token| {
        let found = depth == 0 && ends.contains(&token);
        depth += isize::from(matches!(token, "(" | "[" | "{"));
        depth -= isize::from(matches!(token, ")" | "]" | "}"));
        found
    })
}

/// A function call at the start of some tokens.
pub(super) struct Call<'t, 'a> {
    pub arguments: Vec<&'t [&'a str]>,
    /// The number of tokens from the name to the closing bracket.
    pub length: usize,
}

impl<'t, 'a> Call<'t, 'a> {
    pub fn read(tokens: &'t [&'a str]) -> Option<Self> {
        if text(tokens, 1) != "(" {
            return None;
        }
        let mut call = Self { arguments: Vec::new(), length: 2 };
        while text(tokens, call.length - 1) != ")" {
            let rest = &tokens[call.length..];
            let end = find_outside_brackets(rest, &[",", ")"])?;
            call.arguments.push(&rest[..end]);
            call.length += end + 1;
        }
        Some(call)
    }
}

/// An expression without the round brackets that enclose all of it.
pub(super) fn unbracketed<'t, 'a>(mut tokens: &'t [&'a str]) -> &'t [&'a str] {
    while text(tokens, 0) == "("
        && find_outside_brackets(&tokens[1..], &[")"]).is_some_and(|end| end + 2 == tokens.len())
    {
        tokens = &tokens[1..tokens.len() - 1];
    }
    tokens
}
