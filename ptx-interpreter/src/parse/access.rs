//! Decodes `ld`, `st` and `cp.async`.

use super::body::Body;
use super::tokens::Parsed;
use crate::program::{Access, Kind, Operation, Source, Space, Type, ZERO};

impl Body<'_, '_> {
    /// `modifiers` is what stands between the verb and the type.
    pub fn access(&mut self, loads: bool, modifiers: &str, ty: Type) -> Parsed<Operation> {
        let (mut access, hinted) = describe(loads, modifiers, ty)?;
        // A register may be wider than the element, but those of one vector are alike.
        let mut size = None;
        let mut size = |body: &Self| match body.next_size() {
            Some(bits) => *size.get_or_insert(bits.max(ty.bits)),
            None => ty.bits,
        };
        if loads {
            let mut bits = ty.bits;
            let to = self.vector(access.elements, |body| {
                bits = bits.max(size(body));
                body.register_or_sink(bits)
            })?;
            self.tokens.expect(",")?;
            self.address(&mut access)?;
            access.policy = if hinted { self.next_source(64)? } else { ZERO };
            Ok(Operation::Load { access, to: to.into(), bits })
        } else {
            self.address(&mut access)?;
            self.tokens.expect(",")?;
            let from = self.vector(access.elements, |body| body.source(size(body)))?;
            access.policy = if hinted { self.next_source(64)? } else { ZERO };
            Ok(Operation::Store { access, from: from.into() })
        }
    }

    pub fn copy(&mut self) -> Parsed<Operation> {
        let ty = Type { kind: Kind::Bits, bits: 32 };
        let mut accesses =
            [describe(false, "shared.v4", ty)?.0, describe(true, "global.v4", ty)?.0];
        for access in &mut accesses {
            self.address(access)?;
            self.tokens.expect(",")?;
        }
        self.tokens.expect("16")?;
        Ok(Operation::StartCopy(accesses))
    }

    fn address(&mut self, access: &mut Access) -> Parsed<()> {
        self.tokens.expect("[")?;
        let name = self.tokens.peek();
        access.base = match self.symbols.get(name) {
            Some(&(space, address)) if space == access.space => {
                self.tokens.take()?;
                self.constant(address)
            }
            Some(_) => return Err(format!("`{name}` is in another state space")),
            None => {
                let bits = if access.space == Space::Shared { 32 } else { 64 };
                Source::Register(self.register(bits)? as u32)
            }
        };
        if self.tokens.accept("+") {
            let offset = i32::try_from(self.tokens.integer(64)? as i64);
            access.offset = offset.map_err(|_| "an offset must fit 32 signed bits")? as u64;
        }
        self.tokens.expect("]")
    }
}

/// The access that the modifiers describe, and whether a cache policy ends its operands.
fn describe(loads: bool, modifiers: &str, ty: Type) -> Parsed<(Access, bool)> {
    let mut modifiers = modifiers.split('.');
    let space = match modifiers.next() {
        Some("global") => Space::Global,
        Some("shared") => Space::Shared,
        _ => return Err("the state space must be .global or .shared".to_owned()),
    };
    let global = space == Space::Global;
    let (mut elements, mut non_coherent, mut cached, mut hinted) = (1, false, false, false);
    for modifier in modifiers {
        match modifier {
            "v2" if elements == 1 => elements = 2,
            "v4" if elements == 1 && ty.bits < 64 => elements = 4,
            "nc" if global && loads && !non_coherent => non_coherent = true,
            "ca" if global && loads && !cached => cached = true,
            "cs" | "cg" | "L1::no_allocate" | "L1::evict_first" | "L1::evict_last"
                if global && !cached =>
            {
                cached = true;
            }
            "L2::256B" if global && loads => {}
            "L2::cache_hint" if global && !hinted => hinted = true,
            _ => return Err(format!("unknown or unsuitable modifier `.{modifier}`")),
        }
    }
    let access = Access {
        space,
        base: ZERO,
        offset: 0,
        element_bytes: (ty.bits / 8) as u8,
        elements,
        signed: ty.kind == Kind::Signed,
        non_coherent,
        policy: ZERO,
    };
    Ok((access, hinted))
}
