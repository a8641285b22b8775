//! Which faults the retry contract lets fail a run. Where the log cannot tell, the run gets the benefit of the doubt.

use super::request::Request;

/// `run` is what the cloud saw during the run, and `earlier` what it saw since it was last at rest. `existed` tells
/// whether an id was in the cloud when the run began.
pub fn may_fail(run: &[Request], earlier: &[Request], existed: impl Fn(&str) -> bool) -> bool {
    let lags = earlier.iter().chain(run).any(|request| request.met("lag"));
    let excuses = |(index, request): (usize, &Request)| match (request.met_server_error(), request.is_write()) {
        (true, true) => lags || !can_be_read_back(request),
        (true, false) => request.status != Some(503) && !is_poll(request, &run[..index], &existed),
        // The repeat may be refused as a duplicate of what no listing shows yet.
        (false, _) => request.met("server") || request.met("listing_lag") && request.status.is_none(),
    };
    run.iter().enumerate().any(excuses)
        // A request signs in again only once.
        || run.iter().filter(|request| request.met("expire_tokens")).count() > 1
        // A run's first sign-in gives up soon on a server that does not answer, since its URL may be wrong.
        || run.iter().filter(|request| request.is_sign_in() && request.status.is_none()).count() > 2
        // The token that OpenID Connect gave a moment ago has gone before it could be traded for a project's.
        || run.iter().any(|request| request.is_sign_in() && request.met("expire_tokens") && !request.succeeded())
        // It may land between this run's plan and its apply.
        || earlier.iter().any(Request::may_surface_later)
}

fn can_be_read_back(write: &Request) -> bool {
    let is_create = write.method == "POST"
        || ["/add_router_interface", "/add_extraroutes", "?additive_only=true"]
            .iter()
            .any(|end| write.path.ends_with(end));
    // Nothing shows that an interface is being detached.
    !is_create && !write.path.contains("/os-interface/") && write.hidden_status.is_some_and(|status| status < 300)
}

fn is_poll(read: &Request, before: &[Request], existed: impl Fn(&str) -> bool) -> bool {
    let accepted = |method: &str, path: &str| {
        before.iter().any(|write| write.method == method && write.path == path && write.succeeded())
    };
    let (collection, id) = read.path.rsplit_once('/').unwrap();
    let is_new = id.len() == 36 && !existed(id) && accepted("POST", collection);
    let mut about_it = before.iter().filter(|request| request.path.contains(id));
    let is_building = match collection.rsplit('/').next() {
        // The first thing done with a finished server is to list its ports.
        Some("servers") => about_it.all(|request| request.path == read.path),
        Some("volumes") => !about_it.any(Request::succeeded),
        _ => false,
    };
    read.is_shared_poll() || accepted("DELETE", &read.path) || is_new && is_building
}

#[test]
fn only_a_fault_that_the_contract_does_not_absorb_is_an_excuse() {
    let request = |line: &&str| {
        let line = line.replace("ID", "5c1f0e7a-8d2b-4c6e-9a3f-1b7d4e2c8f60");
        let mut words = line.split(' ').map(String::from);
        let (method, path) = (words.next().unwrap(), words.next().unwrap());
        let status = words.next().unwrap().parse().ok();
        let (fault, when, hidden_status) = (words.next(), words.next(), words.next().map(|word| word.parse().unwrap()));
        Request { method, path, status, fault, when, hidden_status, time_ms: 0 }
    };
    for (log, expected) in [
        (&["POST /servers 503 reply after 202"][..], true),
        (&["POST /servers - drop after", "POST /servers 429 reply before"], false),
        (&["GET /sso/discovery - drop before", "POST /sso/token 503 reply before"], false),
        (&["GET /sso/discovery - drop before"; 3], true),
        (&["PUT /floatingips/ID 502 reply before"], true),
        (&["PUT /floatingips/ID 502 reply after 200"], false),
        (&["PUT /floatingips/ID 502 reply after 409"], true),
        (&["GET /servers/ID 502 reply before"], true),
        (&["GET /servers/ID 503 reply before"], false),
        (&["GET /servers/detail?changes-since=x 502 reply before"], false),
        (&["POST /servers 202", "GET /servers/ID 200", "GET /servers/ID 502 reply before"], false),
        (&["POST /servers 202", "GET /ports?device_id=ID 200", "GET /servers/ID 502 reply before"], true),
        (&["DELETE /volumes/ID 202", "GET /volumes/ID 502 reply before"], false),
    ] {
        assert_eq!(may_fail(&Vec::from_iter(log.iter().map(request)), &[], |_| false), expected, "{log:?}");
    }
}
