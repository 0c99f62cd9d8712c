//! Reads the arguments that Python passes.

mod columns;
pub mod labels;
pub mod lists;
mod options;
mod outcomes;

pub use columns::{Columns, contiguous};
pub use labels::GroupNumbers;
pub use outcomes::Outcomes;

/// Declares a struct that is read from the attributes of a Python object. Deriving `FromPyObject`
/// would hide a field's own error, such as that of a bad option, inside a `TypeError`.
macro_rules! from_attributes {
    ($(#[$doc:meta])* pub struct $name:ident<$py:lifetime> {
        $($visibility:vis $field:ident: $kind:ty,)*
    }) => {
        $(#[$doc])*
        pub struct $name<$py> { $($visibility $field: $kind,)* }

        impl<$py> FromPyObject<'_, $py> for $name<$py> {
            type Error = PyErr;

            fn extract(value: Borrowed<'_, $py, PyAny>) -> PyResult<Self> {
                let py = value.py();
                Ok(Self {
                    $($field: value.getattr(pyo3::intern!(py, stringify!($field)))?.extract()?,)*
                })
            }
        }
    };
}

pub(super) use from_attributes;
