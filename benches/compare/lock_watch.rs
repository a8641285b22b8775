//! How long Steady's load balancer is locked, which no client can shorten but by sending fewer changes.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use crate::bare::{Api, Service};

/// Steady sends no such query, so the sandbox's log can tell the two apart.
pub const QUERY: &str = "/loadbalancers?name=bench-steady";
/// More polls would slow a small cloud down.
const POLL_GAP: Duration = Duration::from_millis(150);

/// Gives what `work` gives, and for how much of its time the balancer was `PENDING_*`.
pub fn during<T>(api: &Api, work: impl FnOnce() -> T) -> (T, Duration) {
    let is_locked = || {
        let listed = api.get(Service::LoadBalancer, QUERY);
        listed["loadbalancers"][0]["provisioning_status"].as_str().is_some_and(|status| status.starts_with("PENDING"))
    };
    // The sign-in comes before the work.
    is_locked();
    let is_over = AtomicBool::new(false);
    let watch = || {
        let (mut locked, mut looked_at) = (Duration::ZERO, Instant::now());
        while !is_over.load(Ordering::Relaxed) {
            thread::sleep(POLL_GAP);
            if is_locked() {
                locked += looked_at.elapsed();
            }
            looked_at = Instant::now();
        }
        locked
    };
    thread::scope(|scope| {
        let watcher = scope.spawn(watch);
        let outcome = work();
        is_over.store(true, Ordering::Relaxed);
        (outcome, watcher.join().expect("the balancer could not be read"))
    })
}
