//! Causes a fault at one chosen step of the program's exchanges with the doubles.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    middleware::{Next, from_fn_with_state},
    response::Response,
};
use parking_lot::Mutex;

/// Counts the steps that the doubles and the TCP proxy report, and runs a fault at one of them.
/// Its clones share the count.
#[derive(Clone, Default)]
pub struct FaultInjector(Arc<Mutex<Option<Armed>>>);

struct Armed {
    steps_to_pass: usize,
    fault: Box<dyn FnOnce() + Send>,
}

impl FaultInjector {
    /// Lets that many steps pass, and runs `fault` at the next.
    pub fn arm(&self, steps_to_pass: usize, fault: impl FnOnce() + Send + 'static) {
        *self.0.lock() = Some(Armed {
            steps_to_pass,
            fault: Box::new(fault),
        });
    }

    /// Returns whether the fault had already run.
    pub fn disarm(&self) -> bool {
        self.0.lock().take().is_none()
    }

    /// Makes each request to `routes` two steps: one before it takes effect, and one before it is
    /// answered. The request at which the fault runs is never answered.
    pub(crate) fn around(&self, routes: Router) -> Router {
        routes.layer(from_fn_with_state(self.clone(), count_steps))
    }

    /// Reports a step, and returns whether the fault ran at it.
    pub(crate) fn step(&self) -> bool {
        let mut armed = self.0.lock();
        if let Some(due) = armed.take_if(|armed| armed.steps_to_pass == 0) {
            (due.fault)();
            return true;
        }
        if let Some(armed) = armed.as_mut() {
            armed.steps_to_pass -= 1;
        }
        false
    }
}

async fn count_steps(
    State(faults): State<FaultInjector>,
    request: Request,
    next: Next,
) -> Response {
    if !faults.step() {
        let response = next.run(request).await;
        if !faults.step() {
            return response;
        }
    }
    std::future::pending().await
}
