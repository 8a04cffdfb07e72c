//! A feed for async code.
//!
//! A thread of its own reads the feed one batch ahead, so polling never decodes or blocks. A batch
//! leaves the channel only in the poll that returns it, which makes every wait safe to cancel.

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};
use std::task::{Context, Poll, Waker};
use std::thread::{self, JoinHandle};

use futures_core::Stream;
use parking_lot::Mutex;
use rowtide_capture::{Capture, Error as CaptureError};
use rowtide_engine::{Wait, unparker};

use super::reader::acknowledge;
use super::{Batch, Cursor, Feed};
use crate::{Result, offload};

/// The lock is never contended, and only makes the stream `Sync`.
type Inbox = Mutex<Receiver<Result<Batch>>>;

#[derive(Default)]
struct Signals {
    task: Mutex<Option<Waker>>,
    is_dropped: AtomicBool,
}

impl Signals {
    fn wake(&self) {
        let task = self.task.lock().take();
        task.into_iter().for_each(Waker::wake);
    }
}

/// Wakes the task when the thread ends, however it does.
struct Farewell(Arc<Signals>);

impl Drop for Farewell {
    fn drop(&mut self) {
        self.0.wake();
    }
}

/// A [`Feed`] as a [`Stream`], tied to no runtime. It ends after an error. Dropping it waits for
/// the batch that is being decoded, so that the store is then free.
pub struct FeedStream {
    capture: Capture,
    consumer: Option<String>,
    signals: Arc<Signals>,
    /// `None` once the thread has ended.
    running: Option<(Inbox, JoinHandle<()>)>,
}

impl fmt::Debug for FeedStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FeedStream").field("consumer", &self.consumer).finish_non_exhaustive()
    }
}

impl FeedStream {
    pub(super) fn start(feed: Feed) -> Result<Self> {
        let (capture, consumer) = (feed.capture().clone(), feed.settings.consumer.clone());
        let (signals, (sender, receiver)) = (Arc::<Signals>::default(), sync_channel(1));
        let farewell = Farewell(Arc::clone(&signals));
        let thread = thread::Builder::new().name("rowtide-feed".to_owned()).spawn(move || {
            let farewell = farewell;
            pump(feed, sender, &farewell.0);
        });
        let running = Some((Mutex::new(receiver), thread.map_err(CaptureError::Thread)?));
        Ok(Self { capture, consumer, signals, running })
    }

    /// The next batch. If this future is dropped unfinished, no batch is lost.
    pub async fn next(&mut self) -> Option<Result<Batch>> {
        poll_fn(|cx| Pin::new(&mut *self).poll_next(cx)).await
    }

    /// [`Feed::ack`], without blocking. It goes ahead even if the future is dropped.
    pub fn ack(&self, cursor: Cursor) -> impl Future<Output = Result<()>> + Send + use<> {
        let (capture, consumer) = (self.capture.clone(), self.consumer.clone());
        offload(move || acknowledge(&capture, consumer.as_deref(), cursor))
    }
}

fn pump(mut feed: Feed, batches: SyncSender<Result<Batch>>, signals: &Signals) {
    let (log, waker) = (feed.engine().log(), unparker());
    while !signals.is_dropped.load(Ordering::Acquire) {
        let item = match feed.try_next().transpose() {
            Some(item) => item,
            None if feed.is_bounded() => return,
            None => match log.watermark().poll_past(feed.seen, &waker) {
                Poll::Ready(Wait::Closed) => Err(rowtide_engine::Error::Closed.into()),
                Poll::Ready(_) => continue,
                Poll::Pending => {
                    feed.pause().map_or_else(thread::park, thread::park_timeout);
                    continue;
                }
            },
        };
        let is_last = item.is_err();
        if batches.send(item).is_err() || is_last {
            return;
        }
        signals.wake();
    }
}

impl Stream for FeedStream {
    type Item = Result<Batch>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Batch>>> {
        // The waker is in place before the look, so a batch that the look misses wakes it.
        *self.signals.task.lock() = Some(cx.waker().clone());
        match self.running.as_mut().map(|(batches, _)| batches.get_mut().try_recv()) {
            Some(Ok(item)) => Poll::Ready(Some(item)),
            Some(Err(TryRecvError::Empty)) => Poll::Pending,
            Some(Err(TryRecvError::Disconnected)) | None => {
                if let Some(Err(panic)) = self.running.take().map(|(_, thread)| thread.join()) {
                    std::panic::resume_unwind(panic);
                }
                Poll::Ready(None)
            }
        }
    }
}

impl Drop for FeedStream {
    fn drop(&mut self) {
        if let Some((batches, thread)) = self.running.take() {
            self.signals.is_dropped.store(true, Ordering::Release);
            drop(batches);
            thread.thread().unpark();
            // A panic there has been printed, and nobody is left to take it.
            thread.join().ok();
        }
    }
}
