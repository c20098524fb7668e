//! Gives a thread IEEE 754's default arithmetic for a while.
//!
//! A host may flush denormals to zero, round another way or trap on NaN: audio programs do, and so
//! does any process that loads a library built with `-ffast-math`. The setting is per thread, and
//! new threads inherit it, so a cell's result would depend on which thread took it.

use std::hint::black_box;
use std::marker::PhantomData;

/// While it lives, its thread keeps denormals, rounds to nearest and traps on nothing. Dropping it
/// puts the host's setting back. Where that is the default, it costs one read of a register.
#[must_use = "the host's setting returns when this is dropped"]
pub struct DefaultFloats {
    /// The host's setting, if it was replaced.
    host: Option<control::Word>,
    /// It must be dropped on the thread that made it.
    thread: PhantomData<*const ()>,
}

impl DefaultFloats {
    /// Sets the default on this thread.
    #[inline]
    pub fn enter() -> Self {
        let host = Some(control::get()).filter(|it| it & control::MODES != control::DEFAULT);
        if let Some(host) = host {
            control::set(host & !control::MODES | control::DEFAULT);
        }
        Self { host, thread: PhantomData }
    }

    /// A number as a double. That is exact under any setting but one that takes a denormal for zero,
    /// so only a zero is converted again under the default.
    #[inline]
    pub fn widen(number: impl Into<f64> + Copy) -> f64 {
        let wide = number.into();
        if wide != 0.0 {
            return wide;
        }
        let _floats = Self::enter();
        // A compiler knows nothing of the setting, and would reuse the first conversion.
        black_box(black_box(number).into())
    }
}

impl Drop for DefaultFloats {
    #[inline]
    fn drop(&mut self) {
        if let Some(host) = self.host {
            control::set(host);
        }
    }
}

/// MXCSR.
#[cfg(any(target_arch = "x86_64", all(target_arch = "x86", target_feature = "sse2")))]
#[expect(unsafe_code, reason = "Rust has no safe way to the register")]
mod control {
    use std::arch::asm;

    pub type Word = u32;
    /// Denormals-are-zero, the exceptions' masks, the rounding mode and flush-to-zero.
    pub const MODES: Word = 0xffc0;
    /// Only the masks are set.
    pub const DEFAULT: Word = 0x1f80;

    #[inline]
    pub fn get() -> Word {
        let mut word = 0;
        // SAFETY: it writes four bytes there, and nothing else.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut word, options(nostack, preserves_flags)) };
        word
    }

    #[inline]
    pub fn set(word: Word) {
        // SAFETY: the word is either the default that Rust assumes, or what the host had set.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &word, options(nostack)) };
    }
}

/// FPCR.
#[cfg(target_arch = "aarch64")]
#[expect(unsafe_code, reason = "Rust has no safe way to the register")]
mod control {
    use std::arch::asm;

    pub type Word = u64;
    /// Every bit asks for a departure from the default.
    pub const MODES: Word = !0;
    pub const DEFAULT: Word = 0;

    #[inline]
    pub fn get() -> Word {
        let word;
        // SAFETY: it only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nostack, preserves_flags)) };
        word
    }

    #[inline]
    pub fn set(word: Word) {
        // SAFETY: the word is either the default that Rust assumes, or what the host had set.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack)) };
    }
}

/// Any other processor keeps the host's setting.
#[cfg(not(any(
    target_arch = "x86_64",
    all(target_arch = "x86", target_feature = "sse2"),
    target_arch = "aarch64"
)))]
mod control {
    pub type Word = u32;
    pub const MODES: Word = !0;
    pub const DEFAULT: Word = 0;

    pub fn get() -> Word {
        DEFAULT
    }

    pub fn set(_: Word) {}
}
