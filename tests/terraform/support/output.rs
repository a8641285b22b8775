//! What a command printed, and checks on it. The checks chain.

use std::fmt;

use serde_json::Value;

pub struct Output {
    pub(super) command: String,
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert!(self.code == Some(0), "expected success: {self}");
        self
    }

    /// A crash of the plugin does not count as a failure.
    #[track_caller]
    pub fn failed(self) -> Self {
        assert!(self.code == Some(1), "expected a failure: {self}");
        self.never_says(&["panicked at", "Plugin did not respond", "bug in the provider"])
    }

    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        let text = self.text();
        for part in parts {
            assert!(text.contains(part), "expected {part:?}: {self}");
        }
        self
    }

    /// Checks every byte that was printed, not only the messages.
    #[track_caller]
    pub fn never_says(self, parts: &[&str]) -> Self {
        let all = [&self.text(), &self.stdout, &self.stderr].map(String::as_str).concat();
        for part in parts {
            assert!(!all.contains(part), "did not expect {part:?}: {self}");
        }
        self
    }

    /// An error underlines the line of the configuration that sets `attribute`.
    #[track_caller]
    pub fn points_at(self, attribute: &str) -> Self {
        let sets_it = |error: &Value| {
            let mut words = error["snippet"]["code"].as_str().unwrap_or_default().split([' ', '=']);
            words.any(|word| word == attribute)
        };
        assert!(self.diagnostics("error").iter().any(sets_it), "expected an error at `{attribute}`: {self}");
        self
    }

    /// The messages, unwrapped into one line. Under `-json` they hold no quotes of the configuration.
    pub fn text(&self) -> String {
        self.messages().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The `error` or `warning` diagnostics of a `-json` command.
    pub fn diagnostics(&self, severity: &str) -> Vec<Value> {
        let all = self.events("diagnostic").into_iter().map(|mut event| event["diagnostic"].take());
        all.filter(|diagnostic| diagnostic["severity"] == severity).collect()
    }

    /// The lines of one `type` that a `-json` command printed.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let events = self.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events.filter(|event| event["type"] == kind).collect()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"))
    }

    fn messages(&self) -> String {
        let message = |line: &str| {
            let event: Value = serde_json::from_str(line).unwrap_or_default();
            match (event["@message"].as_str(), event["diagnostic"]["detail"].as_str()) {
                (Some(summary), Some(detail)) => format!("{summary}\n{detail}\n"),
                (message, _) => format!("{}\n", message.unwrap_or(line)),
            }
        };
        self.stdout.lines().chain(self.stderr.lines()).map(message).collect()
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` gave exit code {:?} and printed:\n{}", self.command, self.code, self.messages())
    }
}
