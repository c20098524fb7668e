//! Text files.

use anyhow::{Result, bail};

/// Text in UTF-8, or in UTF-16 with its byte order mark.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if let Some(at) = text.find(|it| it == '\0' || (malformed && it == char::REPLACEMENT_CHARACTER))
    {
        let line = 1 + text[..at].matches('\n').count();
        bail!("line {line} is not UTF-8 text: save the file as UTF-8");
    }
    Ok(text.into_owned())
}
