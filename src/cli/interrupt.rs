//! Running work that Ctrl-C stops in good order.

use anyhow::Context;
use tokio_util::sync::CancellationToken;

use super::Exit;

/// Runs `work` to its end. The first signal cancels the token that it is given, and a second one
/// ends the process, which loses nothing that was paid for.
pub fn run<T>(work: impl AsyncFnOnce(CancellationToken) -> anyhow::Result<T>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Runtime::new().context("cannot start threads")?;
    let interrupt = CancellationToken::new();
    let cancel = interrupt.clone();
    runtime.spawn(async move {
        signal().await;
        cancel.cancel();
        signal().await;
        std::process::exit(Exit::Incomplete as i32);
    });
    let outcome = runtime.block_on(work(interrupt));
    // A fetch that is still blocked on the network is not waited for.
    runtime.shutdown_background();
    outcome
}

/// Ctrl-C, or the SIGTERM with which CI runners and service managers stop a job.
async fn signal() {
    let terminated = async {
        #[cfg(unix)]
        if let Ok(mut signals) =
            tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
        {
            signals.recv().await;
            return;
        }
        std::future::pending().await
    };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        () = terminated => {}
    }
}
