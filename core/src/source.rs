//! A kernel's text, and places in it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A range of bytes in some [`SourceFile`]. The default is in none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The position of the first byte.
    pub start: u32,
    /// One past that of the last.
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

/// A kernel's text and its name.
///
/// Each has positions of its own. So when one kernel's fault surfaces in another's result, its span
/// still tells whose it is.
#[derive(Debug)]
pub struct SourceFile {
    name: String,
    text: Arc<str>,
    first: u32,
}

impl SourceFile {
    /// Gives a text its positions.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        /// Positions come round again after this many bytes of source.
        const POSITIONS: u32 = 1 << 31;
        static USED: AtomicU32 = AtomicU32::new(0);
        let text: String = text.into();
        let first = 1 + USED.fetch_add((text.len() as u32).wrapping_add(1), Relaxed) % POSITIONS;
        Self { name: name.into(), text: text.into(), first }
    }

    /// What errors call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn shared_text(&self) -> Arc<str> {
        self.text.clone()
    }

    /// The span of these bytes of the text, or of its end if they are beyond that.
    pub fn span(&self, bytes: Range<usize>) -> Span {
        let position = |byte: usize| self.first.wrapping_add(byte.min(self.text.len()) as u32);
        Span { start: position(bytes.start), end: position(bytes.end) }
    }

    /// The bytes that a span covers, if it is in this file.
    pub(crate) fn bytes(&self, span: Span) -> Option<Range<usize>> {
        let start = span.start.checked_sub(self.first)? as usize;
        (start <= self.text.len()).then(|| start..span.end.saturating_sub(self.first) as usize)
    }
}
