//! The choice of instruction set, made at run time.

use std::sync::LazyLock;

use fearless_simd::Level;

/// Lists the instruction sets that this CPU supports, with their names. The widest is last.
/// The baseline is SSE2 on x86, and NEON on Arm.
pub fn supported_levels() -> Vec<(&'static str, Level)> {
    let levels = [
        Some(("baseline", Level::baseline())),
        #[cfg(target_arch = "x86_64")]
        Level::new().as_sse4_2().map(|token| ("sse4.2", Level::Sse4_2(token))),
        #[cfg(target_arch = "x86_64")]
        Level::new().as_avx2().map(|token| ("avx2", Level::Avx2(token))),
        #[cfg(target_arch = "x86_64")]
        Level::new().as_avx512().map(|token| ("avx512", Level::Avx512(token))),
    ];
    levels.into_iter().flatten().collect()
}

/// Returns the instruction set that `FIDCORE_SIMD` names if it is supported, or else the widest.
pub fn chosen_level() -> (&'static str, Level) {
    static CHOSEN: LazyLock<(&str, Level)> = LazyLock::new(|| {
        let levels = supported_levels();
        let wanted = std::env::var("FIDCORE_SIMD").unwrap_or_default();
        let named = levels.iter().find(|(name, _)| name.eq_ignore_ascii_case(&wanted));
        *named.unwrap_or(&levels[levels.len() - 1])
    });
    *CHOSEN
}

/// Whether lanes can be compressed by one shuffle, so that sorting and counting can be based on it.
pub(super) fn compresses_fast(level: Level) -> bool {
    cfg_select! {
        target_arch = "x86_64" => level.as_sse4_2().is_some(),
        target_arch = "aarch64" => level.as_neon().is_some(),
        _ => !level.is_fallback(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_baseline_of_x86_takes_the_portable_kernels() {
        for (name, level) in supported_levels() {
            assert_eq!(compresses_fast(level), name != "baseline" || cfg!(target_arch = "aarch64"));
        }
    }
}
