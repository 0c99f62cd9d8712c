//! Dense linear algebra for tall, narrow data, which is read a tile at a time.
//!
//! A tile is a [`Matrix`] with a row for each variable and a column for each sample. Every kernel
//! uses eight lanes and no fused multiply-add, so all instruction sets give the same bits.

pub mod batched;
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
pub use transpose::{transpose, transposed, transposed_square};
