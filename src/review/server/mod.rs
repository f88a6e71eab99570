//! The HTTP side of a review: a listener on loopback, behind [`guard`].

mod guard;
mod routes;

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use tokio::net::TcpListener;

use super::Workspace;
use guard::Guard;

pub struct Server {
    listener: TcpListener,
    guard: Guard,
}

impl Server {
    /// Port 0 is any free one.
    pub async fn bind(port: u16) -> anyhow::Result<Self> {
        let listener =
            (TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await).with_context(|| {
                format!("cannot listen on port {port}; name another with --port, or leave that out")
            })?;
        let mut token = [0; 16];
        getrandom::fill(&mut token)
            .map_err(|error| anyhow!("the system gives no random numbers: {error}"))?;
        let guard = Guard {
            token: hex::encode(token),
            port: listener.local_addr()?.port(),
        };
        Ok(Self { listener, guard })
    }

    /// Whoever has it can read the private transcript and change the card.
    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.guard.port, self.guard.token)
    }

    /// A change that is under way when `stop` comes is finished first.
    pub async fn serve(
        self,
        workspace: Workspace,
        stop: impl Future<Output = ()> + Send + 'static,
    ) -> anyhow::Result<()> {
        let routes = routes::under(&self.guard.token)
            .with_state(Arc::new(workspace))
            .layer(axum::middleware::from_fn_with_state(
                Arc::new(self.guard),
                guard::admit,
            ));
        (axum::serve(self.listener, routes)
            .with_graceful_shutdown(stop)
            .await)
            .context("the server failed")
    }
}
