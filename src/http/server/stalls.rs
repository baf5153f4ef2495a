//! The time limits on reading headers, reading a body and writing an answer.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll, ready},
    time::{Duration, Instant},
};

use assent_base::clock::Clock;
use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use futures::{StreamExt, stream};
use hyper::body::Incoming;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};

use super::STALL_LIMIT;

/// A body that brings less than this within the limit has stalled, so a byte now and then keeps no
/// connection open.
const LEAST_PROGRESS_BYTES: usize = 1024;

fn stalled() -> io::Error {
    io::Error::new(
        io::ErrorKind::TimedOut,
        format!("the request stalled for {} seconds", STALL_LIMIT.as_secs()),
    )
}

struct Sleep(Pin<Box<dyn Future<Output = ()> + Send + Sync>>);

impl Sleep {
    fn new(clock: &Clock, wait: Duration) -> Self {
        let deadline = clock.after(wait);
        let clock = clock.clone();
        Self(Box::pin(async move { clock.sleep_until(deadline).await }))
    }
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        self.0.as_mut().poll(context)
    }
}

impl hyper::rt::Sleep for Sleep {}

/// Lets hyper time the wait for headers.
pub struct Timer(pub Clock);

impl hyper::rt::Timer for Timer {
    fn sleep(&self, wait: Duration) -> Pin<Box<dyn hyper::rt::Sleep>> {
        Box::pin(Sleep::new(&self.0, wait))
    }

    fn sleep_until(&self, deadline: Instant) -> Pin<Box<dyn hyper::rt::Sleep>> {
        self.sleep(deadline.saturating_duration_since(Instant::now()))
    }
}

/// A request's body, which fails if it stalls.
pub fn body(body: Incoming, clock: &Clock) -> Body {
    if body.is_end_stream() {
        return Body::empty();
    }
    let chunks = Body::new(body).into_data_stream();
    let reader = BodyReader {
        chunks,
        clock: clock.clone(),
        waited: Duration::ZERO,
        received: 0,
    };
    Body::from_stream(stream::try_unfold(reader, BodyReader::next).fuse())
}

/// `waited` and `received` count from when the body last made progress. The handler's own time does
/// not count.
struct BodyReader {
    chunks: BodyDataStream,
    clock: Clock,
    waited: Duration,
    received: usize,
}

impl BodyReader {
    async fn next(mut self) -> io::Result<Option<(Bytes, Self)>> {
        let began = self.clock.now();
        let next = self
            .clock
            .timeout(STALL_LIMIT.saturating_sub(self.waited), self.chunks.next())
            .await;
        let Some(chunk) = next
            .ok_or_else(stalled)?
            .transpose()
            .map_err(io::Error::other)?
        else {
            return Ok(None);
        };
        self.waited += began.duration_until(self.clock.now()).unsigned_abs();
        self.received += chunk.len();
        if self.received >= LEAST_PROGRESS_BYTES {
            self.waited = Duration::ZERO;
            self.received = 0;
        }
        Ok(Some((chunk, self)))
    }
}

/// A socket on which a write fails if the peer does not read.
pub struct Socket {
    stream: TcpStream,
    clock: Clock,
    /// Runs while a write is blocked.
    deadline: Option<Sleep>,
}

impl Socket {
    pub fn new(stream: TcpStream, clock: Clock) -> Self {
        Self {
            stream,
            clock,
            deadline: None,
        }
    }

    fn limit(
        &mut self,
        context: &mut Context<'_>,
        written: Poll<io::Result<usize>>,
    ) -> Poll<io::Result<usize>> {
        if written.is_ready() {
            self.deadline = None;
            return written;
        }
        let deadline = self
            .deadline
            .get_or_insert_with(|| Sleep::new(&self.clock, STALL_LIMIT));
        ready!(Pin::new(deadline).poll(context));
        Poll::Ready(Err(stalled()))
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, into)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(context, bytes);
        self.limit(context, written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        self.limit(context, written)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
