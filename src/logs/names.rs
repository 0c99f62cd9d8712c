//! Assigns numbers to names in order of first appearance.

use std::collections::HashMap;

use crate::runtime::buffer;
use crate::{Error, Result};

const MAX_NAMES: usize = 200_000;
/// Names share their starts, so without a limit a small file could fill the memory.
const MAX_BYTES: usize = 4096;

#[derive(Default)]
pub struct Names {
    all: Vec<String>,
    numbers: HashMap<String, usize>,
    /// For each name, the name that last followed it. Logs repeat their names in the same order, so
    /// trying this one first avoids nearly all hashing.
    successors: Vec<usize>,
    latest: usize,
}

impl Names {
    pub fn all(&self) -> &[String] {
        &self.all
    }

    pub fn number(&mut self, name: &str) -> Result<usize> {
        let number = match self.successors.get(self.latest) {
            Some(&likely) if self.all[likely] == name => likely,
            _ => self.numbers.get(name).copied().map_or_else(|| self.add(name), Ok)?,
        };
        self.successors[self.latest] = number;
        self.latest = number;
        Ok(number)
    }

    fn add(&mut self, name: &str) -> Result<usize> {
        let number = self.all.len();
        if number == MAX_NAMES {
            return Err(Error::TooLarge { what: "names", limit: MAX_NAMES });
        }
        if name.len() > MAX_BYTES {
            return Err(Error::TooLarge { what: "bytes in a name", limit: MAX_BYTES });
        }
        buffer::push(&mut self.all, name.to_owned())?;
        buffer::push(&mut self.successors, number)?;
        self.numbers.insert(name.to_owned(), number);
        Ok(number)
    }
}
