//! Why work against the cloud failed.

use tf_provider::AttributePath;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The argument to blame, where there is one.
    pub attribute: Option<AttributePath>,
    /// Set when the provider block is at fault, so that every resource of the run meets the same error.
    pub is_about_provider: bool,
    /// More errors that the same check found.
    pub others: Vec<Error>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ErrorKind {
    /// The cloud answered with an error. `code` is the service's typed code, if it sent one.
    Answered {
        status: u16,
        code: Option<String>,
    },
    /// No answer came.
    Unreachable,
    /// The answer is not what the API defines.
    Malformed,
    /// The cloud cannot say at the moment whether an object exists.
    Undecided,
    /// The cloud accepted the work and then failed at it.
    Failed,
    /// A name means nothing in this project.
    NoSuchName,
    /// The configuration or the state asks for what cannot be done.
    Invalid,
    /// The provider block depends on values that are not known until apply.
    Unconfigured,
    /// Another run took this one for dead, and has taken over what it was building.
    TakenOver,
    TimedOut,
    Stopped,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), attribute: None, is_about_provider: false, others: Vec::new() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub fn malformed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    pub fn about_provider(self) -> Self {
        Self { is_about_provider: !self.ends_operation(), ..self }
    }

    /// Fails with every failure of `checks`, so that one plan shows them all.
    pub fn all(checks: impl IntoIterator<Item = Result<()>>) -> Result<()> {
        let mut errors = checks.into_iter().filter_map(Result::err).flat_map(Self::split);
        let Some(mut first) = errors.next() else { return Ok(()) };
        for error in errors {
            if std::iter::once(&first).chain(&first.others).all(|earlier| earlier.message != error.message) {
                first.others.push(error);
            }
        }
        Err(first)
    }

    pub fn split(mut self) -> Vec<Self> {
        let others = std::mem::take(&mut self.others);
        std::iter::once(self).chain(others).collect()
    }

    pub fn at(self, attribute: &'static str) -> Self {
        self.at_path(AttributePath::new(attribute))
    }

    /// Keeps an earlier blame. A failure to reach or sign in to the cloud is no argument's fault.
    pub fn at_path(self, path: AttributePath) -> Self {
        let is_about_input = matches!(self.kind, ErrorKind::Invalid | ErrorKind::NoSuchName) && !self.is_about_provider;
        Self { attribute: self.attribute.or(is_about_input.then_some(path)), ..self }
    }

    /// Adds a paragraph.
    pub fn note(mut self, paragraph: impl AsRef<str>) -> Self {
        self.message = format!("{}\n\n{}", self.message, paragraph.as_ref());
        self
    }

    pub fn status(&self) -> Option<u16> {
        if let ErrorKind::Answered { status, .. } = self.kind { Some(status) } else { None }
    }

    /// Whether the cloud forbids the call, or does not have it.
    pub fn is_hidden(&self) -> bool {
        matches!(self.status(), Some(403 | 404))
    }

    pub fn code(&self) -> Option<&str> {
        if let ErrorKind::Answered { code, .. } = &self.kind { code.as_deref() } else { None }
    }

    /// Whether the operation itself is over, so that nothing more may be sent.
    pub fn ends_operation(&self) -> bool {
        matches!(self.kind, ErrorKind::TimedOut | ErrorKind::Stopped)
    }
}
