//! The contact sheet: the top of each view, a row per page, small enough to take in at once.

use std::io::{self, BufRead, BufReader, Seek};
use std::path::PathBuf;

use font8x8::{BASIC_FONTS, LATIN_FONTS, UnicodeFonts};
use ibni_evidence::qa::{Region, Viewport};

use super::{Colour, Image, RED, Rows};

const TILE_HEIGHT: u32 = 300;
const GAP: u32 = 12;
const CAPTION: u32 = 26;
const ROW_HEIGHT: u32 = CAPTION + TILE_HEIGHT + GAP;
const ROW_WIDTH: u32 = 195 + 256 + 480 + 4 * GAP;
const ROWS_PER_COLUMN: usize = 5;
const MOST_ROWS: usize = 2 * ROWS_PER_COLUMN;
/// More would take memory and save no time that shows.
const ROWS_AT_ONCE: usize = 3;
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
    let numbered: Vec<_> = rows[..shown].iter().enumerate().collect();
    for batch in numbered.chunks(ROWS_AT_ONCE) {
        let strips: Vec<_> = std::thread::scope(|threads| {
            let drawing: Vec<_> = batch
                .iter()
                .map(|(_, row)| threads.spawn(|| strip(row)))
                .collect();
            drawing.into_iter().map(|thread| thread.join()).collect()
        });
        for ((index, _), strip) in batch.iter().zip(strips) {
            let strip = strip.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            sheet.paste(
                &strip,
                (index / per_column) as u32 * ROW_WIDTH,
                (index % per_column) as u32 * ROW_HEIGHT,
            );
        }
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
    let page = Rows::new(BufReader::new(fs_err::File::open(&tile.picture)?))?;
    let top = wanted.min(page.height.saturating_sub(height));
    let mut small = shrink(page, top, (tile.viewport.size().0, height), factor)?;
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

/// What there is of the part below `top`, without ever holding it at full size.
fn shrink(
    mut page: Rows<impl BufRead + Seek>,
    top: u32,
    (width, height): (u32, u32),
    factor: u32,
) -> io::Result<Image> {
    let width = width.min(page.width) / factor;
    let height = height.min(page.height - top) / factor;
    let (mut row, mut pixels) = (Vec::new(), Vec::new());
    for _ in 0..top {
        page.append_next(&mut row)?;
        row.clear();
    }
    let mut columns = vec![[0_u16; 3]; (width * factor) as usize];
    for _ in 0..height {
        columns.fill([0; 3]);
        for _ in 0..factor {
            page.append_next(&mut row)?;
            for (sum, &value) in columns
                .as_flattened_mut()
                .iter_mut()
                .zip(row.as_flattened())
            {
                *sum += u16::from(value);
            }
            row.clear();
        }
        pixels.extend(columns.chunks_exact(factor as usize).map(|block| {
            let sum = |channel: usize| block.iter().map(|column| column[channel]).sum::<u16>();
            [0, 1, 2].map(|channel| (u32::from(sum(channel)) / (factor * factor)) as u8)
        }));
    }
    Ok(Image {
        width,
        height,
        pixels,
    })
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
