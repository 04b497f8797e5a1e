//! Splits the text into words and punctuation.

use crate::program::ones;

/// An error's cause; its line is that of the last token taken.
pub(super) type Parsed<T> = Result<T, String>;

pub(super) struct Tokens<'a> {
    /// Each token, with its line.
    tokens: Vec<(&'a str, usize)>,
    next: usize,
    /// The line that an error would blame.
    pub line: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Vec::new();
        for (index, line) in text.lines().enumerate() {
            let mut rest = line.trim_start();
            while !rest.is_empty() && !rest.starts_with("//") {
                let (token, after) = rest.split_at(token_length(rest));
                tokens.push((token, index + 1));
                rest = after.trim_start();
            }
        }
        Self { tokens, next: 0, line: 1 }
    }

    /// The next token, or nothing at the end of the text.
    pub fn peek(&self) -> &'a str {
        self.tokens.get(self.next).map_or("", |token| token.0)
    }

    pub fn take(&mut self) -> Parsed<&'a str> {
        let &(token, line) = self.tokens.get(self.next).ok_or("unexpected end of the text")?;
        self.next += 1;
        self.line = line;
        Ok(token)
    }

    /// Takes the next token if it is `token`.
    pub fn accept(&mut self, token: &str) -> bool {
        self.peek() == token && self.take().is_ok()
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.accept(token) {
            return Ok(());
        }
        Err(format!("expected `{token}`, found `{}`", self.peek()))
    }

    pub fn name(&mut self) -> Parsed<&'a str> {
        identifier(self.take()?)
    }

    /// Whether an integer comes next.
    pub fn at_integer(&self) -> bool {
        self.peek().starts_with(|first: char| first == '-' || first.is_ascii_digit())
    }

    /// An integer that fits `bits` bits, signed or unsigned, in two's complement.
    pub fn integer(&mut self, bits: u32) -> Parsed<u64> {
        let sign = if self.accept("-") { "-" } else { "" };
        let token = self.take()?;
        let magnitude = match token.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            // PTX reads a leading zero as octal, which is never what was meant.
            None => token.parse().ok().filter(|_| token == "0" || !token.starts_with('0')),
        };
        match magnitude {
            Some(value) if sign.is_empty() && value <= ones(bits) => Ok(value),
            Some(value) if value <= 1 << (bits - 1) => Ok(value.wrapping_neg() & ones(bits)),
            _ => Err(format!("`{sign}{token}` is not a decimal or hex integer of {bits} bits")),
        }
    }

    /// One or more items, separated by commas.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }
}

pub(super) fn identifier(token: &str) -> Parsed<&str> {
    let follows = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
    let valid = match token.as_bytes() {
        [b'%' | b'_' | b'$', rest @ ..] => !rest.is_empty() && rest.iter().all(follows),
        [first, rest @ ..] => first.is_ascii_alphabetic() && rest.iter().all(follows),
        [] => false,
    };
    if valid { Ok(token) } else { Err(format!("expected a name, found `{token}`")) }
}

fn token_length(text: &str) -> usize {
    if let Some(string) = text.strip_prefix('"') {
        return string.find('"').map_or(1, |end| end + 2);
    }
    let mut length = 0;
    loop {
        length += match text.as_bytes()[length..] {
            [b':', b':', ..] => 2,
            [b'_' | b'$' | b'%' | b'.', ..] => 1,
            [byte, ..] if byte.is_ascii_alphanumeric() => 1,
            _ if length == 0 => return text.chars().next().map_or(0, char::len_utf8),
            _ => return length,
        };
    }
}
