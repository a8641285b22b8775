//! The control API under `/_sandbox`.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Query, Request, State};
use axum::http::StatusCode;
use axum::http::header::ORIGIN;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, patch, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::clock::Seconds;
use super::gateway::Gateway;
use super::log::Entry;
use super::platform::{RateLimit, error_body};

type Shared = State<Arc<Gateway>>;
type Done = Result<StatusCode, Rejection>;

const DONE: Done = Ok(StatusCode::NO_CONTENT);

struct Rejection(StatusCode, String);

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        (self.0, Json(error_body("control_request_refused", &self.1))).into_response()
    }
}

pub fn router() -> Router<Arc<Gateway>> {
    let routes = Router::new()
        .route("/faults", post(add_faults).delete(clear_faults))
        .route("/chaos", post(start_chaos).delete(stop_chaos))
        .route("/requests", get(requests).delete(clear_requests))
        .route("/inventory", get(inventory))
        .route("/clock", post(advance_clock))
        .route("/settings", patch(change_settings))
        .route("/rate-limit", post(change_rate_limit))
        .fallback(async || Rejection(StatusCode::NOT_FOUND, "the control API has no such path".into()))
        .layer(middleware::from_fn(refuse_web_pages));
    Router::new().nest("/_sandbox", routes)
}

/// Any web page can send a request to loopback, and this API asks for no token.
async fn refuse_web_pages(request: Request, next: Next) -> Result<Response, Rejection> {
    if request.headers().contains_key(ORIGIN) {
        return Err(Rejection(StatusCode::FORBIDDEN, "a request with an Origin header comes from a web page".into()));
    }
    Ok(next.run(request).await)
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Rejection> {
    serde_json::from_slice(body).map_err(|error| Rejection(StatusCode::BAD_REQUEST, error.to_string()))
}

async fn add_faults(State(gateway): Shared, body: Bytes) -> Done {
    gateway.world().script.add(parse(&body)?);
    DONE
}

async fn clear_faults(State(gateway): Shared) -> Done {
    gateway.world().clear_faults();
    DONE
}

async fn start_chaos(State(gateway): Shared, body: Bytes) -> Done {
    gateway.world().chaos = Some(parse(&body)?);
    DONE
}

async fn stop_chaos(State(gateway): Shared) -> Done {
    gateway.world().chaos = None;
    DONE
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Skip {
    #[serde(default)]
    skip: usize,
}

async fn requests(State(gateway): Shared, Query(Skip { skip }): Query<Skip>) -> Json<Vec<Entry>> {
    Json(gateway.world().log.entries(skip))
}

async fn clear_requests(State(gateway): Shared) -> Done {
    gateway.world().log.clear();
    DONE
}

async fn inventory(State(gateway): Shared) -> Json<Value> {
    Json(gateway.world().cloud.inventory())
}

async fn advance_clock(State(gateway): Shared, body: Bytes) -> Done {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Advance {
        advance_seconds: Seconds,
    }
    gateway.world().clock.advance(parse::<Advance>(&body)?.advance_seconds.0);
    DONE
}

async fn change_settings(State(gateway): Shared, body: Bytes) -> Done {
    let cloud = &mut gateway.world().cloud;
    let changed = cloud.settings.patched(parse(&body)?).map_err(|why| Rejection(StatusCode::BAD_REQUEST, why))?;
    cloud.change_settings(Arc::new(changed)).map_err(|why| Rejection(StatusCode::BAD_REQUEST, why.to_string()))?;
    DONE
}

async fn change_rate_limit(State(gateway): Shared, body: Bytes) -> Done {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Limit {
        per_second: u32,
    }
    *gateway.limit() = RateLimit::new(parse::<Limit>(&body)?.per_second);
    DONE
}
