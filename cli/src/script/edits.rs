//! Changes to a text, which keep track of where each part came from.

use std::ops::Range;

use percell::javascript::Origin;

/// Bytes, and what takes their place. Insertions at one place keep their order.
#[derive(Default)]
pub struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    pub fn around(text: &str, before: &str, after: &str) -> Self {
        Self(vec![(0..0, before.into()), (text.len()..text.len(), after.into())])
    }

    pub fn replace(&mut self, start: u32, end: u32, text: impl Into<String>) {
        self.0.push((start as usize..end as usize, text.into()));
    }

    pub fn insert(&mut self, at: u32, text: impl Into<String>) {
        self.replace(at, at, text);
    }

    /// A space stays, so that the words on both sides don't join.
    pub fn remove(&mut self, start: u32, end: u32) {
        self.replace(start, end, " ");
    }

    /// Ends a statement whose last part was changed, since the next line might now go on with it.
    pub fn terminate(&mut self, end: u32) {
        if self
            .0
            .last()
            .is_some_and(|(bytes, text)| bytes.end == end as usize && !text.ends_with(';'))
        {
            self.insert(end, ";");
        }
    }

    pub fn apply(mut self, original: &str) -> (String, Origin) {
        self.0.sort_by_key(|(bytes, _)| (bytes.start, !bytes.is_empty()));
        let (mut text, mut edits, mut done) = (String::new(), Vec::new(), 0);
        for (bytes, replacement) in self.0 {
            // An edit inside a part that is gone has nothing to change.
            let Some(kept) = original.get(done..bytes.start) else { continue };
            text.push_str(kept);
            done = bytes.end;
            edits.push([text.len()..text.len() + replacement.len(), bytes]);
            text.push_str(&replacement);
        }
        text.push_str(original.get(done..).unwrap_or_default());
        (text, Origin { text: original.into(), edits })
    }
}
