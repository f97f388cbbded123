//! The contact sheet: the top of each view, a row per page, small enough to take in at once.

use std::io;
use std::path::PathBuf;

use font8x8::{BASIC_FONTS, LATIN_FONTS, UnicodeFonts};
use ibni_evidence::qa::{Region, Viewport};

use super::{Colour, Image, RED};

const TILE_HEIGHT: u32 = 300;
const GAP: u32 = 12;
const CAPTION: u32 = 26;
const ROW_HEIGHT: u32 = CAPTION + TILE_HEIGHT + GAP;
const ROW_WIDTH: u32 = 195 + 256 + 480 + 4 * GAP;
const ROWS_PER_COLUMN: usize = 5;
const MOST_ROWS: usize = 2 * ROWS_PER_COLUMN;
const PAPER: Colour = [40, 44, 52];
const INK: Colour = [240; 3];
const BLUE: Colour = [20, 120, 255];

/// One page in one state.
pub(crate) struct Row {
    pub caption: String,
    pub tiles: Vec<Tile>,
}

pub(crate) struct Tile {
    pub viewport: Viewport,
    pub picture: PathBuf,
    pub faults: Vec<Region>,
    pub changes: Vec<Region>,
}

/// Draws as many of `rows` as fit, in their order.
pub(crate) fn contact_sheet(rows: &[Row]) -> io::Result<Image> {
    let shown = rows.len().min(MOST_ROWS);
    let columns = shown.div_ceil(ROWS_PER_COLUMN).max(1);
    let per_column = shown.div_ceil(columns);
    let bottom = per_column as u32 * ROW_HEIGHT;
    let mut sheet = Image::filled(columns as u32 * ROW_WIDTH, bottom + CAPTION, PAPER);
    let strips: Vec<_> = std::thread::scope(|threads| {
        let drawing: Vec<_> = rows[..shown]
            .iter()
            .map(|row| threads.spawn(|| strip(row)))
            .collect();
        drawing.into_iter().map(|thread| thread.join()).collect()
    });
    for (index, strip) in strips.into_iter().enumerate() {
        let strip = strip.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        sheet.paste(
            &strip,
            (index / per_column) as u32 * ROW_WIDTH,
            (index % per_column) as u32 * ROW_HEIGHT,
        );
    }
    write(
        &mut sheet,
        &format!(
            "red: new fault  blue: changed  {shown} of {} shown",
            rows.len()
        ),
        bottom,
    );
    Ok(sheet)
}

fn strip(row: &Row) -> io::Result<Image> {
    let mut strip = Image::filled(ROW_WIDTH, ROW_HEIGHT, PAPER);
    write(&mut strip, &row.caption, 0);
    for tile in &row.tiles {
        let (left, factor) = match tile.viewport {
            Viewport::Phone => (GAP, 2),
            Viewport::Tablet => (2 * GAP + 195, 3),
            Viewport::Desktop => (3 * GAP + 195 + 256, 3),
        };
        strip.paste(&thumbnail(tile, factor)?, left, CAPTION);
    }
    Ok(strip)
}

/// One screenful: the top, or wherever the first thing worth seeing is.
fn thumbnail(tile: &Tile, factor: u32) -> io::Result<Image> {
    let height = TILE_HEIGHT * factor;
    let first = tile.faults.iter().chain(&tile.changes).next();
    let wanted = first
        .filter(|region| region.y + 40 > height)
        .map_or(0, |region| region.y - height / 3);
    let page = Image::open(&tile.picture, wanted.saturating_add(height))?;
    let top = wanted.min(page.height.saturating_sub(height));
    let mut small = shrink(
        &page,
        Region {
            x: 0,
            y: top,
            width: tile.viewport.size().0,
            height,
        },
        factor,
    );
    for (regions, colour) in [(&tile.changes, BLUE), (&tile.faults, RED)] {
        for region in regions
            .iter()
            .filter(|region| region.y + region.height > top)
        {
            let height = (region.y + region.height - region.y.max(top)) / factor;
            small.outline(
                Region {
                    x: region.x / factor,
                    y: region.y.saturating_sub(top) / factor,
                    width: region.width / factor,
                    height,
                },
                colour,
            );
        }
    }
    Ok(small)
}

fn shrink(image: &Image, region: Region, factor: u32) -> Image {
    let region = image.clamp(region);
    let (width, height) = (region.width / factor, region.height / factor);
    let mut pixels = Vec::with_capacity((width * height) as usize);
    for y in 0..height {
        let mut sums = vec![[0; 3]; width as usize];
        for row in 0..factor {
            let blocks = image
                .row(region.y + y * factor + row)
                .chunks_exact(factor as usize);
            for (sum, block) in sums.iter_mut().zip(blocks) {
                for &[r, g, b] in block {
                    *sum = [sum[0] + r as u32, sum[1] + g as u32, sum[2] + b as u32];
                }
            }
        }
        let area = factor * factor;
        pixels.extend(
            sums.iter()
                .map(|&[r, g, b]| [(r / area) as u8, (g / area) as u8, (b / area) as u8]),
        );
    }
    Image {
        width,
        height,
        pixels,
    }
}

fn write(image: &mut Image, text: &str, top: u32) {
    const DOT: u32 = 2;
    for (place, letter) in (0..ROW_WIDTH / (8 * DOT)).zip(text.chars()) {
        let glyph = BASIC_FONTS
            .get(letter)
            .or_else(|| LATIN_FONTS.get(letter))
            .or_else(|| BASIC_FONTS.get('?'));
        for (y, bits) in (0..).zip(glyph.unwrap_or_default()) {
            for x in (0..8).filter(|x| bits >> x & 1 == 1) {
                image.fill(
                    Region {
                        x: GAP + (place * 8 + x) * DOT,
                        y: top + 5 + y * DOT,
                        width: DOT,
                        height: DOT,
                    },
                    INK,
                );
            }
        }
    }
}
