//! Infers the target's floating-point unit (FPU) and DSP extension for the build script.
//!
//! Stable Rust has no `cfg` for either, so they follow from the target's name and the compiler's
//! flags, as in rustc's target specifications. A wrong FPU affects only the speed.

/// The widest floating-point arithmetic that the compiler does in hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fpu {
    None,
    Single,
    Double,
}

/// The M-profile CPUs with a DSP extension and an FPU. `-Ctarget-cpu` enables both, even where they
/// are optional, and `-Ctarget-feature` disables them.
const DSP_CPUS: [(&str, Fpu); 9] = [
    ("cortex-m4", Fpu::Single),
    ("cortex-m7", Fpu::Double),
    ("cortex-m33", Fpu::Single),
    ("cortex-m35p", Fpu::Single),
    ("cortex-m52", Fpu::Double),
    ("cortex-m55", Fpu::Double),
    ("cortex-m85", Fpu::Double),
    ("star-mc1", Fpu::Single),
    ("star-mc3", Fpu::Double),
];

/// Cargo's description of the compilation target.
pub struct Target<'a> {
    pub name: &'a str,
    pub arch: &'a str,
    pub abi: &'a str,
    /// The compiler's flags, separated by `\x1f`.
    pub rustflags: &'a str,
}

impl Target<'_> {
    /// Whether it is an M-profile core with `smlad`. That is optional in Armv8-M Mainline.
    pub fn has_arm_dsp(&self) -> bool {
        let is_default = self.name.starts_with("thumbv7em") || self.find_cpu_fpu().is_some();
        self.is_arm_mainline() && self.find_feature("dsp").unwrap_or(is_default)
    }

    pub fn detect_fpu(&self) -> Fpu {
        if self.abi == "softfloat" || self.find_feature("soft-float") == Some(true) {
            return Fpu::None;
        }
        let is_named = |parts: &[&str]| parts.iter().any(|part| self.name.contains(part));
        match self.arch {
            "arm" => self.detect_arm_fpu(),
            "riscv32" | "riscv64" => self.detect_riscv_fpu(),
            "avr" | "bpf" | "m68k" | "msp430" => Fpu::None,
            "csky" if self.abi != "abiv2hf" => Fpu::None,
            "mips" if is_named(&["-psp"]) => Fpu::Single,
            "mips" if !is_named(&["-gnu"]) => Fpu::None,
            "mips64" if is_named(&["-openwrt"]) => Fpu::None,
            "x86" | "x86_64" if is_named(&["-unknown-none", "-uefi"]) => Fpu::None,
            "xtensa" if is_named(&["-esp32s2"]) => Fpu::None,
            "hexagon" | "xtensa" => Fpu::Single,
            _ => Fpu::Double,
        }
    }

    fn detect_arm_fpu(&self) -> Fpu {
        // Android has an FPU from Armv7 on, but passes floats in integer registers.
        let is_v7_android = self.name.contains("v7") && self.name.ends_with("androideabi");
        let target_fpu = if self.abi == "eabi" && !is_v7_android {
            Fpu::None
        } else if self.is_arm_mainline() || self.name.contains("v8r") {
            Fpu::Single
        } else {
            Fpu::Double
        };
        let fpu = self.find_cpu_fpu().unwrap_or(target_fpu);
        match (self.find_feature("fpregs"), self.find_feature("fp64")) {
            (Some(false), _) => Fpu::None,
            (_, Some(false)) => fpu.min(Fpu::Single),
            (_, Some(true)) => Fpu::Double,
            (_, None) => fpu,
        }
    }

    fn detect_riscv_fpu(&self) -> Fpu {
        // The extensions follow the architecture, as in `riscv32imafc`. A target that lists none,
        // or a profile such as `a23`, runs an operating system that requires `g`.
        let first_component = self.name.split('-').next().unwrap_or_default();
        let extensions = first_component.strip_prefix(self.arch).unwrap_or_default();
        let is_general_purpose = !extensions.starts_with(['i', 'e']);
        let has_extension = |name| {
            self.find_feature(name).unwrap_or(is_general_purpose || extensions.contains(name))
        };
        match (has_extension("f"), has_extension("d")) {
            (_, true) => Fpu::Double,
            (true, false) => Fpu::Single,
            (false, false) => Fpu::None,
        }
    }

    fn is_arm_mainline(&self) -> bool {
        ["thumbv7em", "thumbv8m.main", "thumbv8.1m.main"]
            .iter()
            .any(|prefix| self.name.starts_with(prefix))
    }

    /// The FPU of the last `-Ctarget-cpu`, if that is one of [`DSP_CPUS`].
    fn find_cpu_fpu(&self) -> Option<Fpu> {
        let cpu = self.iter_option_values("target-cpu").last()?;
        DSP_CPUS.iter().find(|(name, _)| *name == cpu).map(|&(_, fpu)| fpu)
    }

    /// Whether the last mention of `name` in `-Ctarget-feature` enables it.
    fn find_feature(&self, name: &str) -> Option<bool> {
        self.iter_option_values("target-feature")
            .flat_map(|features| features.split(','))
            .filter(|feature| feature.strip_prefix(['+', '-']) == Some(name))
            .map(|feature| feature.starts_with('+'))
            .last()
    }

    /// The values of the code generation option `name`, in any of the spellings that rustc accepts.
    fn iter_option_values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.rustflags.split('\x1f').filter_map(move |flag| {
            let option = flag.trim_start_matches("--codegen=").trim_start_matches("-C");
            let (key, value) = option.split_once('=')?;
            (key.replace('_', "-") == name).then_some(value)
        })
    }
}
