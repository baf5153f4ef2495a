//! A program and all that it starts, as one process group.
//!
//! The group is signalled only while it holds a child of this process that has not been waited for.
//! Until then its id cannot pass to another. No id is ever stored.

use std::{
    io,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use assent_core::say;
use assent_gate::Output;
use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use tokio::{
    io::AsyncReadExt,
    net::unix::pipe,
    process::{Child, ChildStdin, Command},
    sync::{Semaphore, oneshot},
    time::timeout,
};

/// How long a program has between `TERM` and `KILL`. It is real time, whatever the store's clock.
const TERM_GRACE: Duration = Duration::from_secs(5);
/// How long output may still arrive after the program has gone.
const LAST_OUTPUT_TIMEOUT: Duration = Duration::from_secs(1);
const READ_BYTES: usize = 64 << 10;
/// Its input closes when assent dies, however that happens. `kill 0` signals its own group.
const WATCHDOG: &str = "trap '' HUP INT TERM; read -r _; kill -TERM 0; sleep 5; kill -KILL 0";

/// Programs take turns, a few at a time. However many print without pause, other work then waits
/// behind only a few chunks.
static COPYING: Semaphore = Semaphore::const_new(4);

pub struct ProcessGroup {
    id: Pid,
    leader: Child,
    pipe: pipe::Receiver,
    /// `None` where there is no `/bin/sh`, as in a container that holds only assent. The system
    /// ends such a container's programs with it.
    watchdog: Option<Watchdog>,
}

struct Watchdog {
    shell: Child,
    _input: Option<ChildStdin>,
}

impl ProcessGroup {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let pipe = pipe::Receiver::from_owned_fd(reader.into())?;
        let leader = command
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .process_group(0)
            .spawn()?;
        let id = leader.id().ok_or(io::ErrorKind::NotFound)?.cast_signed();
        let watchdog = Watchdog::join(id)
            .inspect_err(|error| tracing::debug!(%error, "a program has no watchdog"));
        Ok(Self {
            id: Pid::from_raw(id),
            leader,
            pipe,
            watchdog: watchdog.ok(),
        })
    }

    /// Waits for the program's exit. If this is dropped first, the group is ended.
    pub async fn run(self, output: &Output) -> io::Result<ExitStatus> {
        let (exit, exited) = oneshot::channel();
        let open = output.keep_open();
        let output = output.clone();
        // A task of its own goes on reading while its caller is paused, and outlives one that is
        // dropped.
        tokio::spawn(async move {
            let mut pipe = self.supervise(&output, exit).await;
            drop((output, open));
            // What lives on would be killed by its next write, if nobody read it.
            let _ = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await;
        });
        exited.await.map_err(io::Error::other)?
    }

    async fn supervise(
        mut self,
        output: &Output,
        mut exit: oneshot::Sender<io::Result<ExitStatus>>,
    ) -> pipe::Receiver {
        let copying = async {
            copy(&mut self.pipe, output).await;
            std::future::pending().await
        };
        let status = tokio::select! {
            status = self.leader.wait() => Some(status),
            () = exit.closed() => None,
            never = copying => never,
        };
        match status {
            Some(status) => {
                self.dismiss_watchdog().await;
                self.copy_last_output(output).await;
                let _ = exit.send(status);
            }
            None => self.terminate(output).await,
        }
        self.pipe
    }

    async fn terminate(&mut self, output: &Output) {
        let _ = killpg(self.id, Signal::SIGTERM);
        let ending = async {
            copy(&mut self.pipe, output).await;
            self.leader.wait().await
        };
        let _ = timeout(TERM_GRACE, ending).await;
        let is_still_ours = self.leader.id().is_some() || self.watchdog.is_some();
        if is_still_ours {
            let _ = killpg(self.id, Signal::SIGKILL);
        }
        self.dismiss_watchdog().await;
        let is_closed = self.copy_last_output(output).await;
        let has_exited = timeout(LAST_OUTPUT_TIMEOUT, self.leader.wait()).await;
        if !is_closed || has_exited.is_err() {
            output.write(format!("\n{}\n", say::runs::outlived()).as_bytes());
        }
    }

    /// Returns whether the pipe closed. It stays open while any process holds it.
    async fn copy_last_output(&mut self, output: &Output) -> bool {
        let copying = copy(&mut self.pipe, output);
        timeout(LAST_OUTPUT_TIMEOUT, copying).await.is_ok()
    }

    async fn dismiss_watchdog(&mut self) {
        if let Some(mut watchdog) = self.watchdog.take() {
            let _ = watchdog.shell.kill().await;
        }
    }
}

impl Watchdog {
    fn join(group: i32) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh")
            .args(["-c", WATCHDOG])
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(group)
            .spawn()?;
        Ok(Self {
            _input: shell.stdin.take(),
            shell,
        })
    }
}

/// Copies until the pipe closes. Dropping it loses nothing.
async fn copy(pipe: &mut pipe::Receiver, output: &Output) {
    let mut chunk = Vec::with_capacity(READ_BYTES);
    while let Ok(1..) = pipe.read_buf(&mut chunk).await {
        output.write(&chunk);
        chunk.clear();
        let _turn = COPYING.acquire().await;
        tokio::task::yield_now().await;
    }
}
