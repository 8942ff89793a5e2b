//! Measures instruction counts and stack usage under QEMU.

/// SysTick's control and status, reload value and current value registers.
const SYST_CSR: *mut u32 = 0xe000_e010_usize as _;
const SYST_RVR: *mut u32 = 0xe000_e014_usize as _;
const SYST_CVR: *mut u32 = 0xe000_e018_usize as _;

/// The `SYST_CSR` bits that enable the timer and select the processor clock.
const SYST_CSR_ENABLE_WITH_CPU_CLOCK: u32 = 0b101;

/// SysTick is a 24-bit down-counter.
const MAX_TICK_COUNT: u32 = 0xff_ffff;

/// Counts instructions with SysTick.
///
/// With `-icount`, QEMU's clock advances by a fixed time per instruction. Timing a loop of known
/// length gives the number of instructions per tick.
pub struct InstructionCounter {
    calibration_ticks: u64,
}

impl InstructionCounter {
    const CALIBRATION_INSTRUCTIONS: u32 = 2_000_000;

    /// Starts SysTick and calibrates it.
    pub fn start() -> Self {
        // SAFETY: these are core registers, and nothing else uses them.
        unsafe {
            SYST_RVR.write_volatile(MAX_TICK_COUNT);
            SYST_CSR.write_volatile(SYST_CSR_ENABLE_WITH_CPU_CLOCK);
        }
        // SAFETY: the loop only decrements a register. Each iteration is two instructions.
        let mut spin = || unsafe {
            core::arch::asm!(
                "2: subs {0}, #1",
                "bne 2b",
                inout(reg) Self::CALIBRATION_INSTRUCTIONS / 2 => _,
            )
        };
        Self { calibration_ticks: measure_ticks(&mut spin) }
    }

    /// Returns the number of instructions that `operation` executes.
    pub fn measure(&self, operation: &mut dyn FnMut()) -> u64 {
        measure_ticks(operation) * u64::from(Self::CALIBRATION_INSTRUCTIONS)
            / self.calibration_ticks
    }
}

fn measure_ticks(operation: &mut dyn FnMut()) -> u64 {
    // SAFETY: this is a core register, and reading it has no side effect.
    let read_timer = || unsafe { SYST_CVR.read_volatile() };
    let start = read_timer();
    operation();
    (start.wrapping_sub(read_timer()) & MAX_TICK_COUNT).into()
}

/// Returns the stack usage of `operation` in words, up to `MAX_WORDS`, by stack painting.
///
/// `operation` must call code that is not inlined, since the caller's own frame is not counted.
#[inline(always)]
pub fn measure_stack_words<const MAX_WORDS: usize>(operation: impl FnOnce()) -> usize {
    const FILL_PATTERN: u32 = 0xdead_beef;
    let stack_pointer: *mut u32;
    // SAFETY: the words below the stack pointer are unused RAM, and no interrupt is enabled.
    unsafe {
        core::arch::asm!("mov {}, sp", out(reg) stack_pointer);
        for depth in 1..MAX_WORDS {
            stack_pointer.sub(depth).write_volatile(FILL_PATTERN);
        }
        operation();
        let mut depth = MAX_WORDS - 1;
        while depth > 0 && stack_pointer.sub(depth).read_volatile() == FILL_PATTERN {
            depth -= 1;
        }
        depth
    }
}
