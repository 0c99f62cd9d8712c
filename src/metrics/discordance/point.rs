//! A row as two coordinates and a weight, and the types that its sums are kept in.

use std::ops::{Add, Sub};

use bytemuck::Zeroable;
use fearless_simd::{f64x4, i16x16, prelude::*};

#[derive(Clone, Copy, Zeroable)]
pub struct Point<W> {
    pub x: u32,
    pub y: u32,
    pub weight: W,
}

/// The weight of a row that is only counted.
#[derive(Clone, Copy, Zeroable)]
pub struct One;

pub trait Amount:
    Copy + Send + Sync + Zeroable + From<i16> + Add<Output = Self> + Sub<Output = Self>
{
}
impl Amount for i16 {}
impl Amount for i32 {}
impl Amount for f64 {}

pub trait Weight: Copy + Send + Sync + Zeroable {
    /// Holds the weight of up to 2¹⁵ rows, or a coordinate under that.
    type Lane: Amount;
    type Lanes<S: Simd>: SimdBase<S, Element = Self::Lane>;
    /// Holds the weight of any number of rows.
    type Sum: Amount + From<Self::Lane>;

    /// A node has up to 2 to this power strips. Wider lanes make large tables dearer.
    const STRIP_BITS: u32;
    /// A leaf has 2 to this power rows, or twice as many if that saves a level.
    const LEAF_BITS: u32;

    fn lane(self) -> Self::Lane;

    /// Loads a vector from an array of [`Self::lane`]s.
    fn load<S: Simd>(simd: S, lanes: &[Self::Lane]) -> Self::Lanes<S>;
}

impl Weight for One {
    type Lane = i16;
    type Lanes<S: Simd> = i16x16<S>;
    type Sum = i32;

    const STRIP_BITS: u32 = 7;
    const LEAF_BITS: u32 = 7;

    #[inline(always)]
    fn lane(self) -> i16 {
        1
    }

    #[inline(always)]
    fn load<S: Simd>(simd: S, _: &[i16]) -> i16x16<S> {
        i16x16::splat(simd, 1)
    }
}

impl Weight for f64 {
    type Lane = f64;
    type Lanes<S: Simd> = f64x4<S>;
    type Sum = f64;

    const STRIP_BITS: u32 = 5;
    const LEAF_BITS: u32 = 5;

    #[inline(always)]
    fn lane(self) -> f64 {
        self
    }

    #[inline(always)]
    fn load<S: Simd>(simd: S, lanes: &[f64]) -> f64x4<S> {
        f64x4::from_slice(simd, lanes)
    }
}
