//! Deleting a server, for good or softly.

use super::server::{Server, State, Task};
use super::{disks, interfaces};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::refusal::Result;
use crate::sandbox::cloud::region::Region;

const DELETING: Option<Task> = Some(Task("deleting", None));
const SOFT_DELETING: Option<Task> = Some(Task("soft-deleting", None));

pub fn delete(region: &mut Region, server: &mut Server, call: &Call, softly: bool) -> Result<()> {
    server.check_unlocked(call)?;
    // A server that never ran has nothing to restore.
    let task = if softly && server.launched.is_some() { SOFT_DELETING } else { DELETING };
    if server.task == task || server.task == DELETING {
        return Ok(());
    }
    server.record("delete", call, region.now);
    server.begin(region, task, call.settings().delete_time(), move |region, server| {
        if task == SOFT_DELETING {
            server.state = State::SoftDeleted;
        } else {
            interfaces::unplug_all(region, server);
            disks::let_go(region, server);
            server.disks.clear();
            server.tags.clear();
            server.state = State::Deleted;
        }
    });
    Ok(())
}
