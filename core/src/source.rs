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
    origin: Option<Origin>,
}

/// The text that a source was translated from, which errors show in its place.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Origin {
    /// What its author wrote.
    pub text: Arc<str>,
    /// In order, the bytes of each piece that was replaced: in the translation, and in this text.
    pub edits: Vec<[Range<usize>; 2]>,
}

impl Origin {
    fn bytes(&self, bytes: Range<usize>) -> Range<usize> {
        // What was removed next to the bytes stays outside them.
        let place = |byte: usize, is_end: bool| {
            let before = self.edits.partition_point(|it| it[0].start + usize::from(is_end) <= byte);
            match self.edits[..before].last() {
                None => byte,
                Some([new, old]) if byte >= new.end => old.end + (byte - new.end),
                Some([_, old]) if is_end => old.end,
                Some([_, old]) => old.start,
            }
        };
        place(bytes.start, false)..place(bytes.end, true)
    }
}

impl SourceFile {
    /// Gives a text its positions.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        /// Positions come round again after this many bytes of source.
        const POSITIONS: u32 = 1 << 31;
        static USED: AtomicU32 = AtomicU32::new(0);
        let text: String = text.into();
        let first = 1 + USED.fetch_add((text.len() as u32).wrapping_add(1), Relaxed) % POSITIONS;
        Self { name: name.into(), text: text.into(), first, origin: None }
    }

    /// Says what it was translated from, if anything.
    #[doc(hidden)]
    #[must_use]
    pub fn with_origin(self, origin: Option<Origin>) -> Self {
        Self { origin, ..self }
    }

    /// What errors call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text that its author wrote, and where these bytes are in that.
    pub(crate) fn as_written(&self, bytes: Range<usize>) -> (&Arc<str>, Range<usize>) {
        match &self.origin {
            Some(origin) => (&origin.text, origin.bytes(bytes)),
            None => (&self.text, bytes),
        }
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
