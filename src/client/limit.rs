//! Reads the rate limit that a cloud publishes in its headers.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;

/// A reset beyond this is a Unix time, not a number of seconds.
const EARLIEST_UNIX_TIME: f64 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub requests: f64,
    pub window: Duration,
}

impl Limit {
    pub fn per_second(self) -> f64 {
        self.requests / self.window.as_secs_f64()
    }

    fn new(requests: f64, seconds: f64) -> Option<Self> {
        let window = Duration::try_from_secs_f64(seconds).ok().filter(|window| !window.is_zero())?;
        (requests >= 1.0 && requests.is_finite()).then_some(Self { requests, window })
    }
}

/// The strictest of `RateLimit-Policy`, or else of the `X-RateLimit-*` family.
pub fn published(headers: &HeaderMap, now: Timestamp) -> Option<Limit> {
    let values = |name| headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    let reset = values("x-ratelimit-reset").find_map(|reset| reset.trim().parse::<f64>().ok());
    let reset = reset.map(|reset| if reset > EARLIEST_UNIX_TIME { reset - now.as_second() as f64 } else { reset });
    let strictest = |name| {
        let policies = values(name).flat_map(|list| list.split(','));
        let (dated, bare): (Vec<_>, Vec<_>) = policies.partition(|policy| policy.contains("w="));
        let policies = if dated.is_empty() { bare } else { dated };
        let limits = policies.into_iter().filter_map(|text| policy(text, reset.unwrap_or(1.0).max(1.0)));
        limits.min_by(|one, other| one.per_second().total_cmp(&other.per_second()))
    };
    strictest("ratelimit-policy").or_else(|| strictest("x-ratelimit-limit"))
}

/// `"default";q=10;w=1`, `10;w=1`, `10r/m` or `10`.
fn policy(text: &str, default_window: f64) -> Option<Limit> {
    let parts = || text.split(';').map(str::trim);
    let parameter = |name: &str| parts().find_map(|part| part.strip_prefix(name)?.parse::<f64>().ok());
    if parts().any(|part| part.starts_with("qu=") && part != "qu=\"requests\"") {
        return None;
    }
    let first = parts().next()?;
    if let Some((requests, unit)) = first.split_once("r/") {
        let window = unit.parse().or_else(|_| format!("1{unit}").parse::<jiff::SignedDuration>()).ok()?;
        return Limit::new(requests.parse().ok()?, window.as_secs_f64());
    }
    Limit::new(parameter("q=").or_else(|| first.parse().ok())?, parameter("w=").unwrap_or(default_window))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn per_second(headers: &[(&'static str, &str)]) -> Option<f64> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        published(&HeaderMap::from_iter(headers), Timestamp::constant(1_800_000_000, 0)).map(Limit::per_second)
    }

    #[test]
    fn every_published_form_gives_its_rate() {
        assert_eq!(per_second(&[("ratelimit-policy", r#""default";q=10;w=1"#)]), Some(10.0));
        assert_eq!(per_second(&[("ratelimit-policy", r#""burst";q=100;w=1, "minute";q=300;w=60"#)]), Some(5.0));
        assert_eq!(per_second(&[("ratelimit-policy", r#""size";q=1;qu="content-bytes";w=1"#)]), None);
        assert_eq!(per_second(&[("x-ratelimit-limit", "10")]), Some(10.0));
        assert_eq!(per_second(&[("x-ratelimit-limit", "120, 120;w=60")]), Some(2.0));
        assert_eq!(per_second(&[("x-ratelimit-limit", "120r/m")]), Some(2.0));
        assert_eq!(per_second(&[("x-ratelimit-limit", "60"), ("x-ratelimit-reset", "30")]), Some(2.0));
        assert_eq!(per_second(&[("x-ratelimit-limit", "60"), ("x-ratelimit-reset", "1800000020")]), Some(3.0));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_header_gives_a_rate_of_zero_or_less(text in "([qw]=|r/|[;,msh.e-]|inf|NaN|[0-9]{1,3}){0,8}") {
            prop_assert!(per_second(&[("ratelimit-policy", &text)]).is_none_or(|rate| rate > 0.0));
        }
    }
}
