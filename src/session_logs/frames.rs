//! A log's bytes: lines of JSON, either plain or in one Zstandard frame per write, the header alone in the first.

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

/// An empty last block and room for a checksum, which together close a frame.
const FRAME_END: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

pub fn first_line(log: &[u8], compressed: bool) -> Option<Vec<u8>> {
    if compressed {
        return Some(decode(&mut FrameDecoder::new(), log)?.lines);
    }
    Some(log[..memchr::memchr(b'\n', log)?].to_vec())
}

/// The log with what `edit` returns in place of the whole lines that it is given. All else stays byte for byte.
/// `None` if nothing was edited, or if the log is damaged in any other way than a torn end.
pub fn rewrite(log: &[u8], compressed: bool, mut edit: impl FnMut(&[u8]) -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    if !compressed {
        let (lines, torn) = log.split_at(end_of_lines(log));
        return Some([&edit(lines)?, torn].concat());
    }
    let (mut decoder, mut rest, mut rewritten, mut edited) = (FrameDecoder::new(), log, Vec::new(), false);
    while !rest.is_empty() {
        let Frame { lines, length } = decode(&mut decoder, rest)?;
        let stored = rest.split_off(..length)?;
        match edit(&lines) {
            Some(lines) => {
                rewritten.extend(compress_to_vec(lines.as_slice(), CompressionLevel::Fastest));
                edited = true;
            }
            None => rewritten.extend(stored),
        }
    }
    edited.then_some(rewritten)
}

struct Frame {
    lines: Vec<u8>,
    /// Of the frame as it is stored.
    length: usize,
}

/// The frame at the start of `bytes`. Of one that a crash has cut short, dsh takes the lines in its whole blocks.
fn decode(decoder: &mut FrameDecoder, bytes: &[u8]) -> Option<Frame> {
    let (mut source, mut whole_blocks) = (Source { rest: bytes, ran_out: false }, 0);
    let mut sound = decoder.reset(&mut source).is_ok();
    while sound && !decoder.is_finished() {
        let before = decoder.blocks_decoded();
        sound = decoder.decode_blocks(&mut source, BlockDecodingStrategy::UptoBlocks(1)).is_ok();
        if decoder.blocks_decoded() > before {
            whole_blocks = usize::try_from(decoder.bytes_read_from_source()).ok()?;
        }
    }
    if sound {
        let lines = decoder.collect()?;
        let intact = decoder.get_checksum_from_data().is_none_or(|sum| decoder.get_calculated_checksum() == Some(sum));
        return intact.then_some(Frame { lines, length: whole_blocks });
    }
    source.ran_out.then(|| Frame { lines: lines_in(decoder, &bytes[..whole_blocks]), length: bytes.len() })
}

/// The decoder gives up its last output only at a frame's end, so the blocks are decoded again with one added.
fn lines_in(decoder: &mut FrameDecoder, blocks: &[u8]) -> Vec<u8> {
    let closed = [blocks, &FRAME_END].concat();
    let mut source = closed.as_slice();
    let decoded = decoder.reset(&mut source).and_then(|()| decoder.decode_blocks(source, BlockDecodingStrategy::All));
    let mut lines = decoded.ok().and_then(|_| decoder.collect()).unwrap_or_default();
    lines.truncate(end_of_lines(&lines));
    lines
}

fn end_of_lines(bytes: &[u8]) -> usize {
    memchr::memrchr(b'\n', bytes).map_or(0, |newline| newline + 1)
}

/// Tells a frame that ends too soon from one that is damaged.
struct Source<'a> {
    rest: &'a [u8],
    ran_out: bool,
}

impl std::io::Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.ran_out |= buffer.len() > self.rest.len();
        self.rest.read(buffer)
    }
}
