//! Dense kernels for tall, narrow data, which reaches them a tile at a time.
//!
//! A tile is a [`Matrix`] with a row for each variable and a column for each sample. Every kernel
//! works on eight lanes and rounds each product, so all instruction sets give the same bits.

pub mod abreast;
mod cholesky;
mod householder;
pub mod lanes;
mod matrix;
mod products;
mod substitution;
mod transpose;

pub use cholesky::Cholesky;
pub use householder::absorb;
pub use matrix::{BAND, Matrix};
pub use products::{add_products, combine};
pub use substitution::add_inverse_forms;
pub use transpose::{transpose, transposed_square};
