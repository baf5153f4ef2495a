//! A server that runs as a program of this node, and speaks over its standard input and output.
//!
//! It ends with its transport, and so does every process that it started.

use std::{io, process::Stdio, time::Duration};

use bytes::Bytes;
use futures::{StreamExt, stream::BoxStream};
use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::{
        Transport,
        async_rw::AsyncRwTransport,
        child_process::process_wrap::tokio::{self as process_wrap, ChildWrapper, CommandWrap},
    },
};
use tokio::{
    io::BufReader,
    process::{ChildStderr, ChildStdin, Command},
    time::timeout,
};
use tokio_util::io::StreamReader;

use super::lines::{MAX_MESSAGE_BYTES, repaired_lines};

/// How long a program has to exit, each time that it is asked to. It is real time, whatever the
/// store's clock.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);
#[cfg(unix)]
const SIGTERM: i32 = 15;

type Output = StreamReader<BoxStream<'static, io::Result<Bytes>>, Bytes>;

/// A running server program, as the protocol library's transport.
pub struct Program {
    /// `None` once it has been killed.
    child: Option<Box<dyn ChildWrapper>>,
    pipes: AsyncRwTransport<RoleClient, Output, ChildStdin>,
}

impl Program {
    pub fn start(mut command: Command) -> io::Result<(Self, Option<ChildStderr>)> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::JobObject);
        let mut child = command.spawn()?;
        let input = child.stdin().take().ok_or(io::ErrorKind::BrokenPipe)?;
        let output = child.stdout().take().ok_or(io::ErrorKind::BrokenPipe)?;
        let errors = child.stderr().take();
        let output = StreamReader::new(repaired_lines(BufReader::new(output)).boxed());
        let pipes = AsyncRwTransport::new(output, input).with_max_line_length(MAX_MESSAGE_BYTES);
        Ok((
            Self {
                child: Some(child),
                pipes,
            },
            errors,
        ))
    }

    fn kill(&mut self) {
        let Some(mut child) = self.child.take() else {
            return;
        };
        // It fails if they have all exited already.
        let _ = child.start_kill();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { drop(child.wait().await) });
        }
    }
}

impl Transport<RoleClient> for Program {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.pipes.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.pipes.receive().await
    }

    /// The protocol's order: close its input, then signal it, then kill it.
    async fn close(&mut self) -> io::Result<()> {
        self.pipes.close().await?;
        if let Some(child) = &mut self.child
            && timeout(EXIT_TIMEOUT, child.wait()).await.is_err()
        {
            #[cfg(unix)]
            child.signal(SIGTERM)?;
            let _ = timeout(EXIT_TIMEOUT, child.wait()).await;
        }
        self.kill();
        Ok(())
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.kill();
    }
}
