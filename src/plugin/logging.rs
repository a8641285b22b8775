//! Log lines on standard error, in the form from which Terraform reads their level.

use std::fmt;

use tracing::{Event, Subscriber, level_filters::LevelFilter};
use tracing_subscriber::{
    filter::Targets,
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer},
    prelude::*,
    registry::LookupSpan,
};

pub fn start() {
    let setting = ["TF_LOG_PROVIDER", "TF_LOG"].iter().filter_map(|name| std::env::var(name).ok());
    let Some(level) = setting.into_iter().find(|level| !level.is_empty()) else { return };
    // Terraform takes any other word, such as `json`, for `trace`.
    let level = level.parse().unwrap_or(LevelFilter::TRACE);
    // Libraries stay silent: their traces hold headers.
    let own_lines = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).event_format(Bracketed);
    tracing_subscriber::registry().with(lines).with(own_lines).init();
}

struct Bracketed;

impl<S, N> FormatEvent<S, N> for Bracketed
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut writer: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        write!(writer, "[{}] ", event.metadata().level())?;
        context.format_fields(writer.by_ref(), event)?;
        writeln!(writer)
    }
}
