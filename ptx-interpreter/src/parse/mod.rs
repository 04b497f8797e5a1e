//! Reads a module's directives; `body` reads what is inside a kernel.

mod access;
mod body;
mod decode;
mod tokens;

use std::collections::HashMap;

use crate::error::{Error, quote};
use crate::memory::REGION_BITS;
use crate::program::{Kernel, Module, SHARED_BASE, Space, Table, Type};
use body::Body;
use tokens::{Parsed, Tokens};

/// Tables lie from here up, above every allocation.
pub(crate) const TABLES: u64 = 1 << 62;

/// The space and address of each module-level variable.
type Symbols<'a> = HashMap<&'a str, (Space, u64)>;

impl Module {
    /// Parses and checks PTX text; anything unknown or ill-typed is an error that names its line.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let error = |line, cause| Error::Syntax { line, text: quote(text, line), cause };
        if let Some(index) = text.lines().position(|line| !line.is_ascii()) {
            return Err(error(index + 1, "PTX must be ASCII, even in comments".to_owned()));
        }
        let mut module = Self { text: text.to_owned(), tables: Vec::new(), kernels: Vec::new() };
        let mut tokens = Tokens::new(text);
        module.directives(&mut tokens).map_err(|cause| error(tokens.line, cause))?;
        Ok(module)
    }

    fn directives<'a>(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        header(tokens)?;
        let mut symbols = Symbols::new();
        while !tokens.peek().is_empty() {
            tokens.accept(".visible");
            let (name, symbol) = match tokens.take()? {
                ".global" => self.table(tokens)?,
                ".extern" => dynamic_shared(tokens)?,
                ".entry" => {
                    let name = tokens.name()?;
                    if self.kernels.iter().any(|kernel| kernel.name == name) {
                        return Err(format!("`{name}` is declared twice"));
                    }
                    let kernel = signature(name, tokens)?;
                    self.kernels.push(Body::parse(kernel, tokens, &symbols)?);
                    continue;
                }
                other => return Err(format!("unknown directive `{other}`")),
            };
            if symbols.insert(name, symbol).is_some() {
                return Err(format!("`{name}` is declared twice"));
            }
        }
        Ok(())
    }

    /// `.align A .type name[N] = {values};`
    fn table<'a>(&mut self, tokens: &mut Tokens<'a>) -> Parsed<(&'a str, (Space, u64))> {
        let alignment = alignment(tokens)?;
        let bits = word_size(tokens.take()?)?;
        let name = tokens.name()?;
        tokens.expect("[")?;
        let length = tokens.integer(32)?;
        ["]", "=", "{"].into_iter().try_for_each(|token| tokens.expect(token))?;
        let values = tokens.list(|tokens| tokens.integer(bits))?;
        ["}", ";"].into_iter().try_for_each(|token| tokens.expect(token))?;
        if values.len() as u64 != length {
            return Err(format!("`{name}` has {} values, not {length}", values.len()));
        }
        // Aligned as declared and no better, so that a load which needs more traps.
        let address = TABLES + ((self.tables.len() as u64) << REGION_BITS) + alignment;
        let bytes = |value: &u64| value.to_le_bytes().into_iter().take(bits as usize / 8);
        let bytes = values.iter().flat_map(bytes).collect();
        self.tables.push(Table { name: format!("table `{name}`"), address, bytes });
        Ok((name, (Space::Global, address)))
    }
}

fn header(tokens: &mut Tokens) -> Parsed<()> {
    tokens.expect(".version")?;
    let version = tokens.take()?;
    if !matches!(version.as_bytes(), [b'1'..=b'9', b'.', b'0'..=b'9']) {
        return Err(format!("unknown version `{version}`"));
    }
    tokens.expect(".target")?;
    let target = tokens.name()?;
    if !target.starts_with("sm_") {
        return Err(format!("unknown target `{target}`"));
    }
    tokens.expect(".address_size")?;
    tokens.expect("64")
}

/// `.shared .align A .b8 name[];`
fn dynamic_shared<'a>(tokens: &mut Tokens<'a>) -> Parsed<(&'a str, (Space, u64))> {
    tokens.expect(".shared")?;
    alignment(tokens)?;
    tokens.expect(".b8")?;
    let name = tokens.name()?;
    ["[", "]", ";"].into_iter().try_for_each(|token| tokens.expect(token))?;
    Ok((name, (Space::Shared, SHARED_BASE)))
}

fn alignment(tokens: &mut Tokens) -> Parsed<u64> {
    tokens.expect(".align")?;
    match tokens.integer(32)? {
        bytes if bytes.is_power_of_two() && bytes <= SHARED_BASE => Ok(bytes),
        bytes => Err(format!("unsupported alignment {bytes}")),
    }
}

/// The size of a type such as `.u32`, which must be 32 or 64 bits.
fn word_size(token: &str) -> Parsed<u32> {
    match token.strip_prefix('.').and_then(Type::named) {
        Some(ty) if ty.bits >= 32 => Ok(ty.bits),
        _ => Err(format!("unsupported type `{token}`")),
    }
}

/// An entry, from after its name to its opening brace.
fn signature(name: &str, tokens: &mut Tokens) -> Parsed<Kernel> {
    let mut kernel = Kernel { name: name.to_owned(), ..Kernel::default() };
    tokens.expect("(")?;
    if tokens.peek() != ")" {
        tokens.list(|tokens| {
            tokens.expect(".param")?;
            let bits = word_size(tokens.take()?)?;
            let name = tokens.name()?;
            if kernel.parameters.iter().any(|(other, _)| other == name) {
                return Err(format!("`{name}` is declared twice"));
            }
            kernel.parameters.push((name.to_owned(), bits));
            Ok(())
        })?;
    }
    tokens.expect(")")?;
    loop {
        match tokens.take()? {
            ".maxntid" => {
                let extents = tokens.list(|tokens| tokens.integer(32))?;
                kernel.max_threads = Some(extents.into_iter().fold(1, u64::saturating_mul));
            }
            ".minnctapersm" => _ = tokens.integer(32)?,
            "{" => return Ok(kernel),
            other => return Err(format!("unknown directive `{other}`")),
        }
    }
}
