//! The two-vector shuffles from which transposes are built. Each is one AVX instruction for `f32`.

use super::LANES;

#[derive(Clone, Copy)]
pub(super) enum Shuffle {
    UnpackLow,
    UnpackHigh,
    UnpackLowPairs,
    UnpackHighPairs,
    LowHalves,
    HighHalves,
}

impl Shuffle {
    /// The source of each output lane: 0 to 7 index the first vector, and 8 to 15 the second.
    #[inline(always)]
    pub(super) fn source_lanes(self) -> [usize; LANES] {
        match self {
            Self::UnpackLow => [0, 8, 1, 9, 4, 12, 5, 13],
            Self::UnpackHigh => [2, 10, 3, 11, 6, 14, 7, 15],
            Self::UnpackLowPairs => [0, 1, 8, 9, 4, 5, 12, 13],
            Self::UnpackHighPairs => [2, 3, 10, 11, 6, 7, 14, 15],
            Self::LowHalves => [0, 1, 2, 3, 8, 9, 10, 11],
            Self::HighHalves => [4, 5, 6, 7, 12, 13, 14, 15],
        }
    }

    /// Uses intrinsics, because the compiler often turns the portable form into one move per lane.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(super) fn apply_avx2(
        self,
        avx2: fearless_simd::Avx2,
        a: [f32; LANES],
        b: [f32; LANES],
    ) -> [f32; LANES] {
        use core::arch::x86_64::{
            __m256, _mm256_permute2f128_ps, _mm256_shuffle_ps, _mm256_unpackhi_ps,
            _mm256_unpacklo_ps,
        };
        fearless_simd::kernel!(
            #[inline(always)]
            fn apply(avx2: Avx2, shuffle: Shuffle, a: __m256, b: __m256) -> __m256 {
                match shuffle {
                    Shuffle::UnpackLow => _mm256_unpacklo_ps(a, b),
                    Shuffle::UnpackHigh => _mm256_unpackhi_ps(a, b),
                    Shuffle::UnpackLowPairs => _mm256_shuffle_ps::<0x44>(a, b),
                    Shuffle::UnpackHighPairs => _mm256_shuffle_ps::<0xee>(a, b),
                    Shuffle::LowHalves => _mm256_permute2f128_ps::<0x20>(a, b),
                    Shuffle::HighHalves => _mm256_permute2f128_ps::<0x31>(a, b),
                }
            }
        );
        bytemuck::cast(apply(avx2, self, bytemuck::cast(a), bytemuck::cast(b)))
    }
}
