//! Values that several settings share.

use std::sync::OnceLock;

use cdmer_core::Result;

/// A value made on first use. It holds no lock while it is made, since a thread that waits
/// inside a parallel product may pick up another job that wants the same value.
pub struct Shared<T>(OnceLock<T>);

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> Shared<T> {
    pub fn if_made(&self) -> Option<&T> {
        self.0.get()
    }

    pub fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.0.get() {
            return Ok(value);
        }
        let value = make()?;
        Ok(self.0.get_or_init(|| value))
    }
}
