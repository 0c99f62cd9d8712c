//! Fallible allocation for buffers whose size depends on the input.
//!
//! An ordinary allocation aborts the process when it fails. These functions therefore return an
//! error while there is still some headroom left for the small allocations made elsewhere.

use std::cell::Cell;
use std::hint::black_box;

use bytemuck::Zeroable;

use crate::{Error, Result};

const HEADROOM: usize = 4 << 20;
/// When memory is short, even the smallest allocation may take a whole page.
const PAGE: usize = 4 << 10;

/// Fails unless `bytes` plus the headroom could be allocated now.
#[inline(never)]
pub fn check_room(bytes: usize) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    let reserved = probe.try_reserve_exact(bytes.saturating_add(HEADROOM));
    black_box(&probe);
    reserved.map_err(|_| Error::OutOfMemory { bytes: bytes.max(HEADROOM) })
}

/// Records an allocation, and checks the headroom each time a quarter of it may have been used.
#[inline]
fn account(bytes: usize) -> Result<()> {
    thread_local!(static UNCHECKED: Cell<usize> = const { Cell::new(0) });
    let total = UNCHECKED.get() + bytes.max(PAGE);
    UNCHECKED.set(total);
    if total >= HEADROOM / 4 {
        check_room(0)?;
        UNCHECKED.set(0);
    }
    Ok(())
}

pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    // glibc's calloc bypasses the per-thread cache that makes small allocations cheap.
    if len <= 1024 / size_of::<T>() {
        return collect((0..len).map(|_| T::zeroed()));
    }
    let mut buffer = bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory::<T>(len))?;
    account(len * size_of::<T>())?;
    prefer_huge_pages(&mut buffer);
    Ok(buffer)
}

pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(capacity).map_err(|_| out_of_memory::<T>(capacity))?;
    account(capacity * size_of::<T>())?;
    prefer_huge_pages(&mut buffer);
    Ok(buffer)
}

#[inline(always)]
pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut buffer = with_capacity(items.len())?;
    buffer.extend(items);
    Ok(buffer)
}

pub fn copy<T: Copy>(items: &[T]) -> Result<Vec<T>> {
    collect(items.iter().copied())
}

/// Concatenates `parts`, applying `convert` to each item.
pub fn flatten<T, U>(parts: Vec<Vec<T>>, convert: impl Fn(T) -> U) -> Result<Vec<U>> {
    let mut buffer = with_capacity(parts.iter().map(Vec::len).sum())?;
    buffer.extend(parts.into_iter().flatten().map(convert));
    Ok(buffer)
}

/// Appends fixed points to a permutation until its length is a multiple of `multiple`.
pub fn pad_permutation(items: &mut Vec<u32>, multiple: usize) -> Result<()> {
    let len = items.len() as u32;
    extend_once(items, len..len.next_multiple_of(multiple as u32))
}

/// Works like [`extend`], but reserves no spare capacity.
pub fn extend_once<T>(buffer: &mut Vec<T>, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
    buffer
        .try_reserve_exact(items.len())
        .map_err(|_| out_of_memory::<T>(buffer.len() + items.len()))?;
    account(buffer.capacity() * size_of::<T>())?;
    extend(buffer, items)
}

#[inline]
pub fn extend<T>(buffer: &mut Vec<T>, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
    reserve(buffer, items.len())?;
    buffer.extend(items);
    Ok(())
}

#[inline]
pub fn reserve<T>(buffer: &mut Vec<T>, more: usize) -> Result<()> {
    if buffer.capacity() - buffer.len() < more {
        let len = buffer.len() + more;
        buffer.try_reserve(more).map_err(|_| out_of_memory::<T>(len))?;
        account(buffer.capacity() * size_of::<T>())?;
    }
    Ok(())
}

#[inline]
pub fn push<T>(buffer: &mut Vec<T>, item: T) -> Result<()> {
    extend(buffer, std::iter::once(item))
}

/// Hints that the CPU should load this address into its cache. The address need not be valid.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is only a hint, which faults at no address, and all x86-64 CPUs have it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(_address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the same holds on Arm, and the instruction writes to no register.
    unsafe {
        std::arch::asm!(
            "prfm pldl2keep, [{}]",
            in(reg) _address,
            options(nostack, readonly, preserves_flags),
        );
    }
}

fn out_of_memory<T>(len: usize) -> Error {
    Error::OutOfMemory { bytes: len.saturating_mul(size_of::<T>()) }
}

/// Without huge pages, the page faults of a new buffer take as long as sorting it.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(buffer: &mut Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let bytes = buffer.capacity() * size_of::<T>();
    let start = buffer.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    if bytes >= skipped + HUGE_PAGE {
        // SAFETY: the range lies inside the buffer, and the advice changes none of its contents.
        unsafe { libc::madvise(start.add(skipped).cast(), bytes - skipped, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut Vec<T>) {}
