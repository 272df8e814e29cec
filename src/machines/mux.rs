//! Many channels of messages on one pair of pipes. Each has a window of its own, so a slow reader holds up only its
//! own channel. A link on which nothing arrives for too long counts as lost.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use strum::FromRepr;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::sync::{Semaphore, mpsc};
use tokio::time::timeout;

use crate::protocols::framing::MAX_LINE_BYTES;
use crate::runtime::aside_if_large;

const HEARTBEAT: Duration = Duration::from_secs(5);
const MAX_PIECE_BYTES: usize = 32 << 10;
/// How much may be on its way on one channel.
const WINDOW_BYTES: usize = 1 << 20;
/// What each piece counts for beside its bytes, so that empty ones are bounded too.
const OVERHEAD_BYTES: usize = 64;

/// A frame is this byte, the channel and a number, which for a piece is the count of the bytes that follow.
#[derive(Clone, Copy, PartialEq, FromRepr)]
#[repr(u8)]
enum Frame {
    Heartbeat,
    Open,
    Piece,
    LastPiece,
    /// The reader has taken this much.
    Credit,
    /// The writer has no more to say.
    End,
    Close,
}

/// Why a link ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Closed,
    Silent(Duration),
    Garbled,
}

/// The channel or its link has ended, or what came was no message.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Closed {
    Ended,
    Unreadable,
}

#[derive(Clone)]
pub struct Mux(Arc<Shared>);

struct Shared {
    frames: mpsc::UnboundedSender<Vec<u8>>,
    /// `None` once the link has ended.
    channels: Mutex<Option<HashMap<u32, Inlet>>>,
    last_id: AtomicU32,
}

/// Where the frames of one channel arrive.
struct Inlet {
    pieces: Option<mpsc::UnboundedSender<(Vec<u8>, bool)>>,
    /// What the other end has sent and not been credited for.
    owed: usize,
    window: Arc<Semaphore>,
}

impl Drop for Inlet {
    fn drop(&mut self) {
        self.window.close();
    }
}

pub type Channel = (Sender, Receiver);

/// Dropping it tells the other end that no more will come.
pub struct Sender {
    mux: Mux,
    id: u32,
    window: Arc<Semaphore>,
}

/// Dropping it closes the channel in both directions.
pub struct Receiver {
    mux: Mux,
    id: u32,
    pieces: mpsc::UnboundedReceiver<(Vec<u8>, bool)>,
    unfinished: Vec<u8>,
    uncredited: usize,
}

/// Ends every channel, however the link's future ends.
struct Running(Mux);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.0.channels.lock().take();
    }
}

impl Mux {
    /// The future carries the link. Only an end that has `accepted` lets the other open channels.
    pub fn new(
        input: impl AsyncRead + Unpin,
        output: impl AsyncWrite + Unpin,
        silence: Duration,
        accepted: Option<mpsc::UnboundedSender<Channel>>,
    ) -> (Self, impl Future<Output = Ending>) {
        let (frames, queued) = mpsc::unbounded_channel();
        let mux = Self(Arc::new(Shared { frames, channels: Mutex::new(Some(HashMap::new())), last_id: 0.into() }));
        let running = Running(mux.clone());
        let run = async move {
            let running = running;
            // What has arrived is read to its end, even if the other end no longer listens.
            let write = async {
                _ = write(output, queued).await;
                std::future::pending().await
            };
            tokio::select! {
                ending = running.0.read(input, silence, accepted) => ending,
                ending = write => ending,
            }
        };
        (mux, run)
    }

    pub fn open(&self) -> Channel {
        let id = self.0.last_id.fetch_add(1, Ordering::Relaxed);
        let channel = self.add(id);
        self.post(Frame::Open, id, 0, &[]);
        channel
    }

    pub fn has_ended(&self) -> bool {
        self.0.channels.lock().is_none()
    }

    fn add(&self, id: u32) -> Channel {
        let ((sender, pieces), window) = (mpsc::unbounded_channel(), Arc::new(Semaphore::new(WINDOW_BYTES)));
        let inlet = Inlet { pieces: Some(sender), owed: 0, window: Arc::clone(&window) };
        if let Some(channels) = &mut *self.0.channels.lock() {
            channels.insert(id, inlet);
        }
        let receiver = Receiver { mux: self.clone(), id, pieces, unfinished: Vec::new(), uncredited: 0 };
        (Sender { mux: self.clone(), id, window }, receiver)
    }

    fn post(&self, frame: Frame, id: u32, number: usize, bytes: &[u8]) {
        _ = self.0.frames.send(encode(frame, id, number, bytes));
    }

    fn with_inlet<T>(&self, id: u32, change: impl FnOnce(&mut Inlet) -> T) -> Option<T> {
        self.0.channels.lock().as_mut()?.get_mut(&id).map(change)
    }

    fn remove(&self, id: u32) {
        if let Some(channels) = &mut *self.0.channels.lock() {
            channels.remove(&id);
        }
    }

    async fn read(
        &self,
        mut input: impl AsyncRead + Unpin,
        silence: Duration,
        accepted: Option<mpsc::UnboundedSender<Channel>>,
    ) -> Ending {
        loop {
            match timeout(silence, self.read_frame(&mut input, accepted.as_ref())).await {
                Ok(Ok(true)) => {}
                Ok(Ok(false)) => return Ending::Garbled,
                Ok(Err(_)) => return Ending::Closed,
                Err(_) => return Ending::Silent(silence),
            }
        }
    }

    /// False if the other end has broken the rules.
    async fn read_frame(
        &self,
        input: &mut (impl AsyncRead + Unpin),
        accepted: Option<&mpsc::UnboundedSender<Channel>>,
    ) -> std::io::Result<bool> {
        let Some(frame) = Frame::from_repr(input.read_u8().await?) else { return Ok(false) };
        let (id, number) = (input.read_u32().await?, input.read_u32().await? as usize);
        let keeps_rules = match frame {
            Frame::Heartbeat => None,
            Frame::Open => Some(accepted.is_some_and(|accepted| accepted.send(self.add(id)).is_ok())),
            Frame::Piece | Frame::LastPiece if number > MAX_PIECE_BYTES => Some(false),
            Frame::Piece | Frame::LastPiece => {
                let mut bytes = vec![0; number];
                input.read_exact(&mut bytes).await?;
                self.with_inlet(id, |inlet| {
                    inlet.owed += number + OVERHEAD_BYTES;
                    inlet.pieces.as_ref().inspect(|pieces| _ = pieces.send((bytes, frame == Frame::LastPiece)));
                    inlet.owed <= WINDOW_BYTES
                })
            }
            Frame::Credit => self.with_inlet(id, |inlet| {
                let fits = number <= WINDOW_BYTES.saturating_sub(inlet.window.available_permits());
                inlet.window.add_permits(if fits { number } else { 0 });
                fits
            }),
            Frame::End => self.with_inlet(id, |inlet| inlet.pieces.take().is_some()),
            Frame::Close => {
                self.remove(id);
                None
            }
        };
        Ok(keeps_rules.unwrap_or(true))
    }
}

fn encode(frame: Frame, id: u32, number: usize, bytes: &[u8]) -> Vec<u8> {
    [&[frame as u8][..], &id.to_be_bytes(), &(number as u32).to_be_bytes(), bytes].concat()
}

async fn write(output: impl AsyncWrite + Unpin, mut queued: mpsc::UnboundedReceiver<Vec<u8>>) -> std::io::Result<()> {
    let mut output = BufWriter::new(output);
    while let Some(frame) =
        timeout(HEARTBEAT, queued.recv()).await.unwrap_or_else(|_| Some(encode(Frame::Heartbeat, 0, 0, &[])))
    {
        output.write_all(&frame).await?;
        if queued.is_empty() {
            output.flush().await?;
        }
    }
    Ok(())
}

impl Sender {
    pub async fn send(&mut self, message: &(impl Serialize + Sync)) -> Result<(), Closed> {
        self.send_bytes(&serde_json::to_vec(message).map_err(|_| Closed::Unreadable)?).await
    }

    /// If this is dropped halfway, nothing more may be sent on the channel.
    pub async fn send_bytes(&mut self, mut bytes: &[u8]) -> Result<(), Closed> {
        loop {
            let (piece, rest) = bytes.split_at(bytes.len().min(MAX_PIECE_BYTES));
            let cost = (piece.len() + OVERHEAD_BYTES) as u32;
            self.window.acquire_many(cost).await.map_err(|_| Closed::Ended)?.forget();
            self.mux.post(if rest.is_empty() { Frame::LastPiece } else { Frame::Piece }, self.id, piece.len(), piece);
            if rest.is_empty() {
                return Ok(());
            }
            bytes = rest;
        }
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        self.mux.post(Frame::End, self.id, 0, &[]);
    }
}

impl Receiver {
    /// It may be dropped at any point, and loses nothing.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Closed> {
        let bytes = self.receive_bytes(MAX_LINE_BYTES).await?;
        aside_if_large(bytes.len(), || serde_json::from_slice(&bytes)).map_err(|_| Closed::Unreadable)
    }

    pub async fn receive_bytes(&mut self, limit: usize) -> Result<Vec<u8>, Closed> {
        loop {
            let (piece, is_last) = self.pieces.recv().await.ok_or(Closed::Ended)?;
            self.uncredited += piece.len() + OVERHEAD_BYTES;
            if self.uncredited >= WINDOW_BYTES / 4 {
                let credit = std::mem::take(&mut self.uncredited);
                self.mux.with_inlet(self.id, |inlet| inlet.owed -= credit);
                self.mux.post(Frame::Credit, self.id, credit, &[]);
            }
            if self.unfinished.len() + piece.len() > limit {
                return Err(Closed::Unreadable);
            }
            self.unfinished.extend_from_slice(&piece);
            if is_last {
                return Ok(std::mem::take(&mut self.unfinished));
            }
        }
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.mux.remove(self.id);
        self.mux.post(Frame::Close, self.id, 0, &[]);
    }
}
