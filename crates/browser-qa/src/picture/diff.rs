use std::collections::BTreeSet;

use ibni_evidence::qa::Region;

use super::{Colour, Image, grow, overlap};

/// Changes are found in squares of this size, and squares this many apart join one region.
const CELL: u32 = 16;
const REACH: u32 = 2;
/// A channel may differ by this much from smoothing alone.
const TOLERANCE: u8 = 6;

/// Where two pictures differ outside `ignored`, largest first. Where only one reaches, they differ.
pub(crate) fn changed_regions(before: &Image, after: &Image, ignored: &[Region]) -> Vec<Region> {
    let mut cells = changed_cells(before, after);
    cells.retain(|&cell| {
        !ignored
            .iter()
            .any(|&region| overlap(grow(region, CELL), bounds(cell, cell)))
    });
    let mut regions = Vec::new();
    while let Some(seed) = cells.pop_first() {
        let (mut least, mut most, mut edge) = (seed, seed, vec![seed]);
        while let Some((row, column)) = edge.pop() {
            least = (least.0.min(row), least.1.min(column));
            most = (most.0.max(row), most.1.max(column));
            let around = |middle: u32| middle.saturating_sub(REACH)..=middle + REACH;
            let neighbours =
                around(row).flat_map(|row| around(column).map(move |column| (row, column)));
            edge.extend(neighbours.filter(|cell| cells.remove(cell)));
        }
        regions.push(bounds(least, most));
    }
    regions.sort_by_key(|region| std::cmp::Reverse(region.width * region.height));
    regions
}

fn bounds((top, left): (u32, u32), (bottom, right): (u32, u32)) -> Region {
    Region {
        x: left * CELL,
        y: top * CELL,
        width: (right - left + 1) * CELL,
        height: (bottom - top + 1) * CELL,
    }
}

fn changed_cells(before: &Image, after: &Image) -> BTreeSet<(u32, u32)> {
    let mut cells = BTreeSet::new();
    for y in 0..before.height.max(after.height) {
        let [old, new] =
            [before, after].map(|image| if y < image.height { image.row(y) } else { &[] });
        if old == new {
            continue;
        }
        let [mut old, mut new] = [old, new].map(|row| row.chunks(CELL as usize));
        for column in 0.. {
            match (old.next(), new.next()) {
                (None, None) => break,
                (Some(old), Some(new)) if looks_the_same(old, new) => {}
                _ => drop(cells.insert((y / CELL, column))),
            }
        }
    }
    cells
}

fn looks_the_same(a: &[Colour], b: &[Colour]) -> bool {
    let mut channels = a.as_flattened().iter().zip(b.as_flattened());
    a == b || (a.len() == b.len() && channels.all(|(a, b)| a.abs_diff(*b) <= TOLERANCE))
}
