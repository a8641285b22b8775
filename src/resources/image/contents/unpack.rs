//! Decompresses a stream, in the format that its first bytes show.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use ruzstd::decoding::{
    BlockDecodingStrategy, FrameDecoder,
    errors::{FrameDecoderError, ReadFrameHeaderError},
};

const LONGEST_MAGIC: u64 = 6;

#[derive(Clone, Copy, Debug)]
pub enum Compression {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

impl Compression {
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 0x08, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Self::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            // `pzstd` begins with a frame to skip.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// Parallel compressors write several streams in a row, so each decoder goes on to the end.
pub fn unpacked<'a>(mut packed: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut head = Vec::new();
    packed.by_ref().take(LONGEST_MAGIC).read_to_end(&mut head)?;
    let compression = Compression::of(&head);
    let packed = BufReader::with_capacity(1 << 16, Cursor::new(head).chain(packed));
    Ok(match compression {
        Some(Compression::Gzip) => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
        Some(Compression::Bzip2) => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
        Some(Compression::Xz) => Box::new(lzma_rust2::XzReader::new(Unbroken(packed), true)),
        Some(Compression::Zstd) => Box::new(Zstd { packed, frame: FrameDecoder::new(), is_in_frame: false }),
        None => return Err(io::Error::other("`decompress` is set, but it is not gzip, bzip2, xz or zstd")),
    })
}

/// Fills each buffer, because the xz decoder takes a short read of padding for the end of the stream.
struct Unbroken<R>(R);

impl<R: Read> Read for Unbroken<R> {
    fn read(&mut self, mut buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = buffer.len() as u64;
        Ok(io::copy(&mut self.0.by_ref().take(wanted), &mut buffer)? as usize)
    }
}

/// `ruzstd`'s own reader stops after one frame, and checks no checksum.
struct Zstd<R> {
    packed: R,
    frame: FrameDecoder,
    is_in_frame: bool,
}

impl<R: BufRead> Zstd<R> {
    fn begin_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.packed) {
            Ok(()) => self.is_in_frame = true,
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                if io::copy(&mut self.packed.by_ref().take(length.into()), &mut io::sink())? < length.into() {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
            }
            Err(error) => return Err(io::Error::other(error)),
        }
        Ok(())
    }

    fn end_frame(&mut self) -> io::Result<()> {
        self.is_in_frame = false;
        match self.frame.get_checksum_from_data() {
            stated @ Some(_) if stated != self.frame.get_calculated_checksum() => {
                Err(io::Error::other("a zstd frame does not match its checksum"))
            }
            _ => Ok(()),
        }
    }
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if !self.is_in_frame {
                if self.packed.fill_buf()?.is_empty() {
                    return Ok(0);
                }
                self.begin_frame()?;
            } else if self.frame.can_collect() > 0 {
                return self.frame.read(buffer);
            } else if self.frame.is_finished() {
                self.end_frame()?;
            } else {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.packed, one_block).map_err(io::Error::other)?;
            }
        }
    }
}
