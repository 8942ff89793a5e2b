//! The CRC-32 of zlib and PNG (CRC-32/ISO-HDLC), as a `const fn`.
//!
//! Targets with SIMD use the `crc` crate's slicing-by-16, which has 16 KB of tables.
//!
//! Microcontrollers use a half-byte table of 64 bytes, which that crate does not offer. Compiled
//! for size on a Cortex-M4, it takes 10 instructions per byte and 134 bytes of flash. The crate's
//! `Table<1>` takes 1,110 bytes of flash. Its `NoTable` takes 64 instructions per byte, and more
//! than doubles the compile time of the checksum of a model in a `static`.

use crc::{CRC_32_ISO_HDLC, Crc, Table};

use crate::kernel::TARGET_HAS_SIMD;

pub(crate) const fn crc32(bytes: &[u8]) -> u32 {
    const SLICING_BY_16: &Crc<u32, Table<16>> = &Crc::<u32, Table<16>>::new(&CRC_32_ISO_HDLC);
    if const { TARGET_HAS_SIMD } { SLICING_BY_16.checksum(bytes) } else { crc32_by_nibbles(bytes) }
}

const fn crc32_by_nibbles(mut bytes: &[u8]) -> u32 {
    const TABLE: &[u32; 16] = &build_nibble_table();
    let mut crc = u32::MAX;
    while let [byte, rest @ ..] = bytes {
        crc ^= *byte as u32;
        crc = (crc >> 4) ^ TABLE[crc as usize % 16];
        crc = (crc >> 4) ^ TABLE[crc as usize % 16];
        bytes = rest;
    }
    !crc
}

/// Entry `i` is the CRC register after four bitwise steps from the value `i`.
const fn build_nibble_table() -> [u32; 16] {
    const REFLECTED_POLYNOMIAL: u32 = CRC_32_ISO_HDLC.poly.reverse_bits();
    let mut table = [0; 16];
    let mut nibble = 0;
    while nibble < table.len() {
        let mut crc = nibble as u32;
        let mut bit = 0;
        while bit < 4 {
            crc = if crc & 1 == 1 { (crc >> 1) ^ REFLECTED_POLYNOMIAL } else { crc >> 1 };
            bit += 1;
        }
        table[nibble] = crc;
        nibble += 1;
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checksum_matches_the_standard_check_value() {
        assert_eq!(crc32(b"123456789"), 0xcbf4_3926);
    }

    #[test]
    fn nibble_table_matches_the_crc_crate() {
        let reference = Crc::<u32>::new(&CRC_32_ISO_HDLC);
        let bytes: [u8; 256] = core::array::from_fn(|index| (index * 167) as u8);
        for len in 0..=bytes.len() {
            assert_eq!(crc32_by_nibbles(&bytes[..len]), reference.checksum(&bytes[..len]));
        }
    }
}
