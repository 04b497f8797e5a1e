//! Loads and stores: between registers and the bytes of either state space.

use super::warp::Warp;
use super::{Machine, Outcome, fault, lanes};
use crate::program::{Access, Lanes, Register, Source, Space, ones};

/// Calls `$function::<N>`, where N is `$bytes`: a copy of a known length is a single move.
macro_rules! with_width {
    ($bytes:expr, $function:ident $arguments:tt) => {
        match $bytes {
            1 => $function::<1> $arguments,
            2 => $function::<2> $arguments,
            4 => $function::<4> $arguments,
            8 => $function::<8> $arguments,
            _ => $function::<16> $arguments,
        }
    };
}

/// What each lane loads or stores, as a little-endian number.
pub(super) type Data = [u128; 32];

impl Warp<'_> {
    pub fn load(
        &mut self,
        machine: &mut Machine,
        access: &Access,
        to: &[Register],
        bits: u32,
        mask: u32,
    ) -> Outcome<()> {
        let addresses = self.addresses(access, mask)?;
        let mut data = [0; 32];
        let warp = self.index;
        with_width!(access.bytes(), gather(machine, access, warp, mask, &addresses, &mut data))?;
        let width = 8 * u32::from(access.element_bytes);
        let (field, keep) = (ones(width), ones(bits));
        let sign = u64::from(access.signed) << (width - 1);
        for (&register, start) in to.iter().zip((0..).step_by(width as usize)) {
            let extend = |element: u64| ((element & field) ^ sign).wrapping_sub(sign) & keep;
            let values: Lanes = match start {
                0..64 => std::array::from_fn(|lane| extend(data[lane] as u64 >> start)),
                _ => std::array::from_fn(|lane| extend((data[lane] >> 64) as u64 >> (start - 64))),
            };
            self.registers.write(register, mask, &values);
        }
        Ok(())
    }

    pub fn store(
        &self,
        machine: &mut Machine,
        access: &Access,
        from: &[Source],
        mask: u32,
    ) -> Outcome<()> {
        let addresses = self.addresses(access, mask)?;
        let width = 8 * u32::from(access.element_bytes);
        let mut data: Data = [0; 32];
        for (&source, start) in from.iter().zip((0..).step_by(width as usize)) {
            for (data, value) in data.iter_mut().zip(self.registers.read(source, mask)?) {
                *data |= u128::from(value & ones(width)) << start;
            }
        }
        with_width!(access.bytes(), scatter(machine, access, self.index, mask, &addresses, &data))
    }

    pub fn addresses(&self, access: &Access, mask: u32) -> Outcome<Lanes> {
        self.registers.read(access.policy, mask)?;
        let keep = ones(if access.space == Space::Shared { 32 } else { 64 });
        let bases = self.registers.read(access.base, mask)?;
        Ok(std::array::from_fn(|lane| bases[lane].wrapping_add(access.offset) & keep))
    }
}

pub(super) fn gather<const N: usize>(
    machine: &mut Machine,
    access: &Access,
    warp: u32,
    mask: u32,
    addresses: &Lanes,
    data: &mut Data,
) -> Outcome<()> {
    each_lane::<N>(mask, addresses, |lane, address| {
        let thread = 32 * warp + lane as u32;
        let mut bytes = [0; 16];
        bytes[..N].copy_from_slice(match access.space {
            Space::Shared => machine.shared.load::<N>(thread, address)?,
            Space::Global => {
                let thread = machine.first_thread + thread;
                machine.global.load::<N>(thread, address, access.non_coherent)?
            }
        });
        data[lane] = u128::from_le_bytes(bytes);
        Ok(())
    })
}

pub(super) fn scatter<const N: usize>(
    machine: &mut Machine,
    access: &Access,
    warp: u32,
    mask: u32,
    addresses: &Lanes,
    data: &Data,
) -> Outcome<()> {
    each_lane::<N>(mask, addresses, |lane, address| {
        let (thread, bytes) = (32 * warp + lane as u32, &data[lane].to_le_bytes()[..N]);
        match access.space {
            Space::Shared => machine.shared.store(thread, address, bytes),
            Space::Global => machine.global.store(machine.first_thread + thread, address, bytes),
        }
    })
}

/// Checks each lane's alignment, and then makes its access of N bytes.
#[inline]
fn each_lane<const N: usize>(
    mask: u32,
    addresses: &Lanes,
    mut access: impl FnMut(usize, u64) -> Result<(), String>,
) -> Outcome<()> {
    for lane in lanes(mask) {
        let address = addresses[lane];
        let result = match address % N as u64 {
            0 => access(lane, address),
            _ => Err("misaligned".to_owned()),
        };
        if let Err(cause) = result {
            return fault(1 << lane, format!("{N} bytes at {address:#x}: {cause}"));
        }
    }
    Ok(())
}
