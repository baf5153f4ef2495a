//! One `assent serve`, which is started again whenever it ends, as a service manager would do.

use std::{
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};
use tokio_util::task::AbortOnDropHandle;

use super::wait::until;

/// How many lines of its log a failed test shows.
const LOG_TAIL: usize = 20;

/// A running node. Dropping it kills the process.
pub struct ServeProcess {
    /// Where it listens, with no closing slash.
    pub url: String,
    status: Arc<Status>,
    _supervisor: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Status {
    /// `None` between two runs, so that a signal goes only to a process that this test started.
    pid: Mutex<Option<u32>>,
    deaths: AtomicU32,
    log: Mutex<Vec<String>>,
}

impl ServeProcess {
    pub(super) async fn start(mut serve: Command, http: &reqwest::Client) -> Arc<Self> {
        let address = free_address();
        serve.env("ASSENT_LISTEN", &address).stderr(Stdio::piped());
        let status = Arc::new(Status::default());
        let supervisor = tokio::spawn(supervise(serve, status.clone()));
        let node = Arc::new(Self {
            url: format!("http://{address}"),
            status,
            _supervisor: AbortOnDropHandle::new(supervisor),
        });
        node.until_readyz(http, "ready").await;
        node
    }

    /// The body of a page, or nothing if the node does not answer.
    pub async fn get(&self, http: &reqwest::Client, path: &str) -> String {
        match http.get(format!("{}{path}", self.url)).send().await {
            Ok(response) => response.text().await.unwrap_or_default(),
            Err(_) => String::new(),
        }
    }

    /// Waits until `/readyz` says exactly this.
    pub async fn until_readyz(&self, http: &reqwest::Client, says: &str) {
        until(&format!("/readyz to say {says:?}"), async || {
            self.get(http, "/readyz").await.trim() == says
        })
        .await;
    }

    /// Sends `KILL`, `STOP` or `CONT`.
    pub fn signal(&self, name: &str) {
        self.run_with_pid("sh", |pid| ["-c".to_owned(), format!("kill -{name} {pid}")]);
    }

    /// From now on this process cannot write past `bytes` in any file. The next one is not limited.
    pub fn limit_files(&self, bytes: &str) {
        self.run_with_pid("prlimit", |pid| {
            [
                format!("--pid={pid}"),
                format!("--fsize={bytes}:"),
                "--core=0".to_owned(),
            ]
        });
    }

    pub fn resident_kib(&self) -> u64 {
        let output = self.run_with_pid("ps", |pid| {
            ["-o", "rss=", "-p", &pid.to_string()].map(str::to_owned)
        });
        output.trim().parse().unwrap()
    }

    /// One of the files that Linux keeps on the process, such as `stat`.
    pub fn proc_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.pid())).unwrap()
    }

    /// The time that its living threads have run, to the nanosecond. Linux only.
    pub fn exact_cpu(&self) -> Duration {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.pid())).unwrap();
        let mut total = Duration::ZERO;
        for thread in threads.flatten() {
            // A thread may have ended since it was listed.
            if let Ok(stat) = std::fs::read_to_string(thread.path().join("schedstat")) {
                total += Duration::from_nanos(stat.split(' ').next().unwrap().parse().unwrap());
            }
        }
        total
    }

    /// How often the process has ended.
    pub fn deaths(&self) -> u32 {
        self.status.deaths.load(Ordering::SeqCst)
    }

    pub fn has_logged(&self, words: &str) -> bool {
        let log = self.status.log.lock();
        log.iter().any(|line| line.contains(words))
    }

    fn pid(&self) -> u32 {
        self.status.pid.lock().unwrap()
    }

    /// Runs a program on the process, if there is one now, and returns what the program prints.
    fn run_with_pid<const N: usize>(
        &self,
        program: &str,
        args: impl FnOnce(u32) -> [String; N],
    ) -> String {
        // While this is held the process is not reaped, so its id cannot pass to another.
        let held = self.status.pid.lock();
        let Some(pid) = *held else {
            return String::new();
        };
        let output = std::process::Command::new(program).args(args(pid)).output();
        String::from_utf8_lossy(&output.expect(program).stdout).into_owned()
    }
}

impl Drop for Status {
    /// The test harness shows this output if the test failed.
    fn drop(&mut self) {
        let log = self.log.lock();
        let tail = &log[log.len().saturating_sub(LOG_TAIL)..];
        if !tail.is_empty() {
            eprintln!("--- the end of a node's log\n{}", tail.join("\n"));
        }
    }
}

/// An unused address on loopback. The port is below those that the system hands out, so nothing
/// takes it while its server is down.
pub fn free_address() -> String {
    loop {
        let address = format!("127.0.0.1:{}", rand::random_range(20_000..32_000));
        if std::net::TcpListener::bind(&address).is_ok() {
            return address;
        }
    }
}

async fn supervise(mut serve: Command, status: Arc<Status>) {
    loop {
        let mut child = serve.spawn().unwrap();
        *status.pid.lock() = child.id();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            status.log.lock().push(line);
        }
        *status.pid.lock() = None;
        status.deaths.fetch_add(1, Ordering::SeqCst);
        child.wait().await.unwrap();
    }
}
