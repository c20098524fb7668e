//! The one error type, and how it is shown.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{SourceFile, Span};

/// The result of anything in percell that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Kinds are stable; the wording of messages is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source is not valid JavaScript.
    Syntax,
    /// The source is JavaScript that a kernel can't contain, or doesn't fit its arguments.
    Kernel,
    /// An argument or constant is missing, extra or malformed.
    Argument,
    /// The output size is missing, empty or too large, or a result was read as the wrong thing.
    Output,
    /// A cell ran more loop iterations than the limit, or than the driver allows.
    LoopLimit,
    /// In checked mode, a cell did something for which JavaScript gives another result.
    Check,
    /// The kernel or its data is larger than percell or the device can handle.
    Limit,
    /// The backend is unknown, was not compiled in, or found no device that works.
    Unavailable,
    /// This backend can't do what was asked, though another may.
    Unsupported,
    /// The host or the device ran out of memory.
    OutOfMemory,
    /// The driver rejected a program or dropped work.
    Device,
    /// The device was lost, along with its buffers. Opening it again may succeed.
    DeviceLost,
    /// The run was cancelled.
    Cancelled,
    /// A fault in percell itself.
    Internal,
}

/// A place in a kernel's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
}

/// A failure, with its cause and, where it has them, a place in the source and a way out.
///
/// `Display` shows all of that as rustc would.
#[derive(Clone, thiserror::Error)]
#[error("{}", self.render())]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    unknown_constant: Option<String>,
    span: Option<Span>,
    excerpt: Option<Excerpt>,
}

/// The source line that an error points at.
#[derive(Clone)]
struct Excerpt {
    file: String,
    source: Arc<str>,
    location: Location,
    line: String,
    marked: Range<usize>,
}

impl Error {
    /// An error with no place and no advice.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let (help, unknown_constant, span, excerpt) = Default::default();
        let message = message.into();
        Self(Box::new(Details { kind, message, help, unknown_constant, span, excerpt }))
    }

    /// Points the error at a part of the source.
    #[must_use]
    pub fn at(mut self, span: Span) -> Self {
        self.0.span = Some(span);
        self
    }

    /// Says the cause in other words.
    #[doc(hidden)]
    #[must_use]
    pub fn with_message(mut self, message: impl Into<String>) -> Self {
        self.0.message = message.into();
        self
    }

    /// Adds a way out.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Says that the cause is a constant which the kernel reads, and was not given.
    #[doc(hidden)]
    #[must_use]
    pub fn with_unknown_constant(mut self, name: impl Into<String>) -> Self {
        self.0.unknown_constant = Some(name.into());
        self
    }

    /// The name of that constant, for a binding that knows why it left one out.
    #[doc(hidden)]
    pub fn unknown_constant(&self) -> Option<&str> {
        self.0.unknown_constant.as_deref()
    }

    /// Looks the error's span up in `file`, if that is the source it refers to.
    #[must_use]
    pub fn located(mut self, file: &SourceFile) -> Self {
        if let Some(bytes) = self.0.span.and_then(|span| file.bytes(span)) {
            self.0.excerpt = Some(Excerpt::new(file, bytes));
        }
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause in one line, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// A way out, if one is known.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Where in the kernel's source it went wrong.
    pub fn location(&self) -> Option<Location> {
        self.0.excerpt.as_ref().map(|excerpt| excerpt.location)
    }

    /// The text that its location is in, for a binding that knows where that came from.
    #[doc(hidden)]
    pub fn source_text(&self) -> Option<&str> {
        self.0.excerpt.as_ref().map(|excerpt| &*excerpt.source)
    }

    fn render(&self) -> String {
        let mut report = Group::with_title(Level::ERROR.primary_title(self.message()));
        if let Some(Excerpt { file, location, line, marked, .. }) = &self.0.excerpt {
            let snippet = Snippet::source(line).path(file).line_start(location.line);
            report =
                report.element(snippet.annotation(AnnotationKind::Primary.span(marked.clone())));
        }
        if let Some(help) = self.help() {
            report = report.element(Level::HELP.message(help));
        }
        Renderer::plain().render(&[report])
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {self}", self.kind())
    }
}

impl Excerpt {
    fn new(file: &SourceFile, bytes: Range<usize>) -> Self {
        const BREAKS: [char; 2] = ['\n', '\r'];
        let (text, bytes) = file.as_written(bytes);
        let source = &**text;
        let start = source.floor_char_boundary(bytes.start);
        let before = &source[..start];
        let line_start = before.rfind(BREAKS).map_or(0, |at| at + 1);
        let line_end = source[start..].find(BREAKS).map_or(source.len(), |at| start + at);
        let end = source.floor_char_boundary(bytes.end).clamp(start, line_end);
        Self {
            file: file.name().to_owned(),
            source: text.clone(),
            location: Location {
                line: 1 + before.matches(BREAKS).count() - before.matches("\r\n").count(),
                column: 1 + before[line_start..].chars().count(),
            },
            line: source[line_start..line_end].to_owned(),
            marked: start - line_start..end - line_start,
        }
    }
}
