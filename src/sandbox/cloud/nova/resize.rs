//! Resizing a server, and settling the resize.

use serde_json::Value;

use super::server::{Server, State, Task};
use super::{Mishap, flavors};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::cloud::region::Region;

pub fn start(region: &mut Region, server: &mut Server, call: &Call, request: &Value) -> Result<()> {
    server.check_ready(call, "resize", &[State::Active, State::Stopped])?;
    let flavor = flavors::named_in(call, request)?;
    if flavor.id == server.flavor.id {
        refuse!(400, "When resizing, instances must change flavor!");
    }
    if flavor.disk == 0 && server.flavor.disk != 0 && !server.disks.iter().any(|disk| disk.boots) {
        refuse!(400, "Server disk was unable to be resized because: Resize to zero disk flavor is not allowed.");
    }
    let fails = call.mishap == Some(Mishap::FailResize);
    let (confirms_itself, time) = (call.settings().auto_confirm_resize, call.settings().action_time());
    server.record("resize", call, region.now);
    server.begin(region, Some(Task("resize_migrating", Some("RESIZE"))), time, move |region, server| {
        if fails {
            return server.record_failure("resize");
        }
        server.resized_from = Some((server.flavor, server.state));
        (server.flavor, server.state) = (flavor, State::Resized);
        if confirms_itself {
            server.begin(region, None, time, |_, server| {
                server.state = server.resized_from.take().map_or(server.state, |(_, state)| state);
            });
        }
    });
    Ok(())
}

/// The server stays in `VERIFY_RESIZE`, with no task, until the old host has cleaned up.
pub fn confirm(region: &mut Region, server: &mut Server, call: &Call) -> Result<()> {
    let (_, state) = settle(region, server, call, "confirmResize")?;
    server.begin(region, None, call.settings().action_time(), move |_, server| server.state = state);
    Ok(())
}

pub fn revert(region: &mut Region, server: &mut Server, call: &Call) -> Result<()> {
    let before = settle(region, server, call, "revertResize")?;
    let task = Task("resize_reverting", Some("REVERT_RESIZE"));
    server.begin(region, Some(task), call.settings().action_time(), move |_, server| {
        (server.flavor, server.state) = before
    });
    Ok(())
}

fn settle(
    region: &Region,
    server: &mut Server,
    call: &Call,
    action: &'static str,
) -> Result<(&'static flavors::Flavor, State)> {
    server.check_ready(call, action, &[State::Resized])?;
    let Some(before) = server.resized_from.take() else { refuse!(400, "Instance has not been resized.") };
    server.record(action, call, region.now);
    Ok(before)
}
