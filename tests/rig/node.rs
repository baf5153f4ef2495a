//! One `assent serve`, which is started again whenever it ends, as a service manager would.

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

use super::until;

pub struct Node {
    pub url: String,
    life: Arc<Life>,
    _keeper: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Life {
    /// `None` between two lives, so that a signal goes only to a process that this test started.
    pid: Mutex<Option<u32>>,
    deaths: AtomicU32,
    log: Mutex<Vec<String>>,
}

impl Node {
    pub async fn start(mut serve: Command, http: &reqwest::Client) -> Arc<Self> {
        // Below the ports that the system hands out, so that nothing takes it while the node is
        // down.
        let free = |address: &String| std::net::TcpListener::bind(address).is_ok();
        let address =
            std::iter::repeat_with(|| format!("127.0.0.1:{}", rand::random_range(20_000..32_000)))
                .find(free);
        let address = address.unwrap();
        serve.env("ASSENT_LISTEN", &address).stderr(Stdio::piped());
        let life = Arc::new(Life::default());
        let keeper = AbortOnDropHandle::new(tokio::spawn(keep(serve, life.clone())));
        let node = Arc::new(Self {
            url: format!("http://{address}"),
            life,
            _keeper: keeper,
        });
        node.until_readyz(http, "ready").await;
        node
    }

    pub async fn get(&self, http: &reqwest::Client, path: &str) -> String {
        async {
            http.get(format!("{}{path}", self.url))
                .send()
                .await?
                .text()
                .await
        }
        .await
        .unwrap_or_default()
    }

    pub async fn until_readyz(&self, http: &reqwest::Client, says: &str) {
        until(&format!("/readyz to say {says:?}"), async || {
            self.get(http, "/readyz").await.trim() == says
        })
        .await;
    }

    /// `KILL`, `STOP` or `CONT`.
    pub fn signal(&self, name: &str) {
        self.with_pid("sh", |pid| ["-c".to_owned(), format!("kill -{name} {pid}")]);
    }

    /// From now on this process cannot write past `bytes` in any file. The next is free of it.
    pub fn limit_files(&self, bytes: &str) {
        self.with_pid("prlimit", |pid| {
            [
                format!("--pid={pid}"),
                format!("--fsize={bytes}:"),
                "--core=0".to_owned(),
            ]
        });
    }

    pub fn resident_kib(&self) -> u64 {
        let told = self.with_pid("ps", |pid| {
            [
                "-o".to_owned(),
                "rss=".to_owned(),
                "-p".to_owned(),
                pid.to_string(),
            ]
        });
        told.trim().parse().unwrap()
    }

    /// One of the files that Linux keeps on the process, such as `stat`.
    pub fn proc_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.life.pid.lock().unwrap())).unwrap()
    }

    /// The time that its living threads have run, to the nanosecond. Linux only.
    pub fn exact_cpu(&self) -> Duration {
        let threads =
            std::fs::read_dir(format!("/proc/{}/task", self.life.pid.lock().unwrap())).unwrap();
        let stats = threads.filter_map(|thread| {
            std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok()
        });
        stats
            .map(|stat| Duration::from_nanos(stat.split(' ').next().unwrap().parse().unwrap()))
            .sum()
    }

    pub fn deaths(&self) -> u32 {
        self.life.deaths.load(Ordering::SeqCst)
    }

    pub fn has_logged(&self, words: &str) -> bool {
        self.life.log.lock().iter().any(|line| line.contains(words))
    }

    fn with_pid<const N: usize>(
        &self,
        program: &str,
        args: impl FnOnce(u32) -> [String; N],
    ) -> String {
        let pid = self.life.pid.lock();
        let output = pid.map(|pid| {
            std::process::Command::new(program)
                .args(args(pid))
                .output()
                .expect(program)
        });
        output
            .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
            .unwrap_or_default()
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        // The harness shows it if the test failed.
        let log = self.log.lock();
        if !log.is_empty() {
            eprintln!(
                "--- the end of a node's log\n{}",
                log[log.len().saturating_sub(20)..].join("\n")
            );
        }
    }
}

async fn keep(mut serve: Command, life: Arc<Life>) {
    loop {
        let mut child = serve.spawn().unwrap();
        *life.pid.lock() = child.id();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            life.log.lock().push(line);
        }
        *life.pid.lock() = None;
        life.deaths.fetch_add(1, Ordering::SeqCst);
        child.wait().await.unwrap();
    }
}
