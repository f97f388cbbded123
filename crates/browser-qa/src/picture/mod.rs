//! Pixels: reading, cropping, comparing and writing them.

mod diff;
mod sheet;

use std::io::{self, BufRead, BufReader, Cursor, Seek};
use std::path::Path;

use ibni_evidence::qa::Region;

pub(crate) use diff::changed_regions;
pub(crate) use sheet::{Row, Tile, contact_sheet};

pub(crate) type Colour = [u8; 3];
pub(crate) const WHITE: Colour = [255; 3];
pub(crate) const RED: Colour = [225, 20, 60];

pub(crate) struct Image {
    pub width: u32,
    pub height: u32,
    pixels: Vec<Colour>,
}

impl Image {
    pub(crate) fn filled(width: u32, height: u32, colour: Colour) -> Self {
        Self {
            width,
            height,
            pixels: vec![colour; width as usize * height as usize],
        }
    }

    /// Reads at most the first `rows` of a PNG file.
    pub(crate) fn open(path: &Path, rows: u32) -> io::Result<Self> {
        Self::read(BufReader::new(fs_err::File::open(path)?), rows)
    }

    pub(crate) fn decode(png: &[u8], rows: u32) -> io::Result<Self> {
        Self::read(Cursor::new(png), rows)
    }

    fn read(source: impl BufRead + Seek, rows: u32) -> io::Result<Self> {
        let mut source = Rows::new(source)?;
        let (width, height) = (source.width, source.height.min(rows));
        let mut pixels = Vec::with_capacity(width as usize * height as usize);
        for _ in 0..height {
            source.append_next(&mut pixels)?;
        }
        Ok(Self {
            width,
            height,
            pixels,
        })
    }

    pub(crate) fn encode(&self) -> io::Result<Vec<u8>> {
        animate(std::slice::from_ref(self), 0)
    }

    fn row(&self, y: u32) -> &[Colour] {
        &self.pixels[(y * self.width) as usize..][..self.width as usize]
    }

    /// The part of `region` that lies inside the image.
    fn clamp(&self, region: Region) -> Region {
        let (x, y) = (region.x.min(self.width), region.y.min(self.height));
        Region {
            x,
            y,
            width: region.width.min(self.width - x),
            height: region.height.min(self.height - y),
        }
    }

    /// What there is of `region`, or one white pixel where there is nothing.
    pub(crate) fn crop(&self, region: Region) -> Self {
        let Region {
            x,
            y,
            width,
            height,
        } = self.clamp(region);
        if width == 0 || height == 0 {
            return Self::filled(1, 1, WHITE);
        }
        let rows: Vec<_> = (y..y + height)
            .map(|y| &self.row(y)[x as usize..][..width as usize])
            .collect();
        Self {
            width,
            height,
            pixels: rows.concat(),
        }
    }

    pub(crate) fn fill(&mut self, region: Region, colour: Colour) {
        let Region {
            x,
            y,
            width,
            height,
        } = self.clamp(region);
        for y in y..y + height {
            self.pixels[(y * self.width + x) as usize..][..width as usize].fill(colour);
        }
    }

    pub(crate) fn paste(&mut self, other: &Self, x: u32, y: u32) {
        let Region {
            x,
            y,
            width,
            height,
        } = self.clamp(Region {
            x,
            y,
            width: other.width,
            height: other.height,
        });
        for row in 0..height {
            self.pixels[((y + row) * self.width + x) as usize..][..width as usize]
                .copy_from_slice(&other.row(row)[..width as usize]);
        }
    }

    /// Draws a line just outside `region`.
    pub(crate) fn outline(&mut self, region: Region, colour: Colour) {
        const LINE: u32 = 2;
        let outer = self.clamp(grow(region, LINE + 1));
        let (right, bottom) = (
            outer.x + outer.width.saturating_sub(LINE),
            outer.y + outer.height.saturating_sub(LINE),
        );
        for y in [outer.y, bottom] {
            self.fill(
                Region {
                    y,
                    height: LINE.min(outer.height),
                    ..outer
                },
                colour,
            );
        }
        for x in [outer.x, right] {
            self.fill(
                Region {
                    x,
                    width: LINE.min(outer.width),
                    ..outer
                },
                colour,
            );
        }
    }
}

/// A PNG, read a row at a time.
struct Rows<R: BufRead + Seek> {
    width: u32,
    height: u32,
    reader: png::Reader<R>,
}

impl<R: BufRead + Seek> Rows<R> {
    fn new(source: R) -> io::Result<Self> {
        let reader = png::Decoder::new(source).read_info()?;
        let (width, height) = reader.info().size();
        Ok(Self {
            width,
            height,
            reader,
        })
    }

    fn append_next(&mut self, pixels: &mut Vec<Colour>) -> io::Result<()> {
        let format = self.reader.output_color_type();
        let row = self.reader.next_row()?;
        let bytes = row.ok_or(io::ErrorKind::UnexpectedEof)?.data();
        match format {
            (png::ColorType::Rgb, png::BitDepth::Eight) => {
                pixels.extend_from_slice(bytes.as_chunks().0);
            }
            (png::ColorType::Rgba, png::BitDepth::Eight) => {
                pixels.extend(bytes.as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b]));
            }
            _ => return Err(io::Error::other("the picture is not 8-bit colour")),
        }
        Ok(())
    }
}

pub(crate) fn grow(region: Region, margin: u32) -> Region {
    let (x, y) = (
        region.x.saturating_sub(margin),
        region.y.saturating_sub(margin),
    );
    let (width, height) = (
        region.width.saturating_add(region.x - x + margin),
        region.height.saturating_add(region.y - y + margin),
    );
    Region {
        x,
        y,
        width,
        height,
    }
}

pub(crate) fn overlap(a: Region, b: Region) -> bool {
    a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height
}

/// A PNG's size, once all of it has decoded.
pub(crate) fn verified_size(png: &[u8]) -> io::Result<(u32, u32)> {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info()?;
    while reader.next_row()?.is_some() {}
    Ok(reader.info().size())
}

/// A PNG that loops through `frames`, each laid on a canvas the size of the first.
pub(crate) fn animate(frames: &[Image], milliseconds_each: u16) -> io::Result<Vec<u8>> {
    let first = frames.first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, first.width, first.height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    if frames.len() > 1 {
        encoder.set_animated(frames.len() as u32, 0)?;
        encoder.set_frame_delay(milliseconds_each, 1000)?;
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(first.pixels.as_flattened())?;
    for frame in &frames[1..] {
        let mut canvas = Image::filled(first.width, first.height, WHITE);
        canvas.paste(frame, 0, 0);
        writer.write_image_data(canvas.pixels.as_flattened())?;
    }
    writer.finish()?;
    Ok(png)
}
