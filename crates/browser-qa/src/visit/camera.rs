//! Taking a view's pictures, and making sure they are what was asked for.

use ibni_evidence::qa::{Check, Region, Severity, Viewport};
use serde_json::json;

use super::Context;
use super::inspect::Measures;
use super::page::Page;
use crate::QaError;
use crate::fault::Fault;
use crate::picture::{self, Image};
use crate::survey::{Slice, View};

/// Models refuse a picture with a longer side than this.
const SLICE_HEIGHT: u32 = 8000;
const MOST_SLICES: u32 = 3;
const WIDEST: u32 = 2400;
const FILM_FRAMES: u16 = 8;
const FRAME_MILLISECONDS: u16 = 125;

pub(super) fn photograph(
    context: &Context,
    page: &mut Page,
    measures: &Measures,
    view: &mut View,
) -> Result<(), QaError> {
    let whole = measures.page.pixels();
    let (width, height) = (
        whole.width.min(WIDEST),
        whole.height.min(SLICE_HEIGHT * MOST_SLICES),
    );
    if height < whole.height {
        let message = format!(
            "The page is {} px tall, and its pictures show the first {height}.",
            whole.height
        );
        view.faults.push(Fault::new(
            Check::Render,
            "too-tall",
            Severity::Minor,
            message,
            "Show less at once, or look for a runaway height.",
        ));
    }
    let on_screen = width <= measures.viewport.0 && height <= measures.viewport.1;
    for top in (0..height).step_by(SLICE_HEIGHT as usize) {
        let region = Region {
            x: 0,
            y: top,
            width,
            height: SLICE_HEIGHT.min(height - top),
        };
        let Some(png) = take(page, region, on_screen)? else {
            context.skip(
                Check::Render,
                format!("the browser gave no whole picture of {}", view.at.title()),
            );
            return Ok(());
        };
        if measures.has_live_pixels {
            view.restless
                .extend(changing(page, &png, region, on_screen)?);
        }
        let part = if top == 0 {
            String::new()
        } else {
            format!("-from-{top}")
        };
        let file = format!("{}{part}.png", view.at.stem());
        fs_err::write(context.dir.join(&file), &png)?;
        view.slices.push(Slice {
            file,
            top,
            hash: blake3::hash(&png).to_hex().to_string(),
        });
    }
    film(context, page, view)
}

/// A picture that decodes and has the right size, in two tries.
fn take(page: &mut Page, region: Region, on_screen: bool) -> Result<Option<Vec<u8>>, QaError> {
    for _ in 0..2 {
        let png = page.tab.capture(region, on_screen)?;
        if picture::verified_size(&png).is_ok_and(|size| size == (region.width, region.height)) {
            return Ok(Some(png));
        }
    }
    Ok(None)
}

/// Where a second picture differs from the first.
fn changing(
    page: &mut Page,
    first: &[u8],
    region: Region,
    on_screen: bool,
) -> Result<Vec<Region>, QaError> {
    let Some(second) = take(page, region, on_screen)?.filter(|second| second != first) else {
        return Ok(Vec::new());
    };
    let (first, second) = (
        Image::decode(first, u32::MAX)?,
        Image::decode(&second, u32::MAX)?,
    );
    let moved = picture::changed_regions(&first, &second, &[]);
    let live: Vec<crate::fault::Rect> = page.call("liveRegions", json!([]))?;
    let on_page = |part: &Region| Region {
        y: part.y + region.y,
        ..*part
    };
    let is_moving = |live: &Region| {
        moved
            .iter()
            .any(|part| picture::overlap(*live, on_page(part)))
    };
    Ok(live
        .into_iter()
        .map(|rect| rect.pixels())
        .filter(is_moving)
        .collect())
}

/// A second of the first motion that should have stopped.
fn film(context: &Context, page: &mut Page, view: &mut View) -> Result<(), QaError> {
    let moving = view
        .faults
        .iter()
        .find(|fault| fault.check == Check::Motion);
    let stage = moving
        .and_then(|fault| fault.region)
        .filter(|_| view.at.viewport == Viewport::Phone);
    let Some(stage) = stage.map(|rect| rect.pixels()) else {
        return Ok(());
    };
    let stage = Region {
        height: stage.height.clamp(1, 400),
        ..stage
    };
    let on_screen = stage.y + stage.height <= view.measured.1;
    let mut frames = Vec::new();
    for frame in 0..FILM_FRAMES {
        page.call::<()>("seek", json!([frame * FRAME_MILLISECONDS]))?;
        frames.push(Image::decode(
            &page.tab.capture(stage, on_screen)?,
            u32::MAX,
        )?);
    }
    let file = format!("{}-motion.png", view.at.stem());
    fs_err::write(
        context.dir.join(&file),
        picture::animate(&frames, FRAME_MILLISECONDS)?,
    )?;
    view.film = Some(file);
    Ok(())
}
