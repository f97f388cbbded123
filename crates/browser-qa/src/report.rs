//! A survey, and its base's, as findings and pictures for a reader.

use std::io;
use std::path::Path;

use ibni_evidence::qa::{Animation, ChangedRegion, Finding, QaReport, Region, Screenshot};

use crate::compare::{self, Sighting};
use crate::picture::{self, Image, RED, Row, Tile, grow};
use crate::survey::{Slice, View};
use crate::{QaError, Survey};

const MOST_CHANGES: usize = 6;
const MOST_CROPS: usize = 200;
const CROP_MARGIN: u32 = 48;
const TALLEST_CROP: u32 = 1200;
const FLOW_FRAME_MILLISECONDS: u16 = 1200;

/// Compares `after` with `before`, if there is one, and writes every picture named into `out`.
pub fn report(after: &Survey, before: Option<&Survey>, out: &Path) -> Result<QaReport, QaError> {
    let album = Album { before, out };
    let mut findings = compare::findings(after, before);
    album.crop_findings(&mut findings)?;
    let pictured: Vec<_> = after
        .views
        .iter()
        .filter(|view| !view.slices.is_empty())
        .collect();
    let screenshots = pictured
        .iter()
        .map(|view| album.screenshot(view))
        .collect::<io::Result<Vec<_>>>()?;
    let shots: Vec<_> = pictured.into_iter().zip(&screenshots).collect();
    Ok(QaReport {
        browser: after.browser.clone(),
        compared: before.is_some(),
        contact_sheet: album.contact_sheet(&shots, &findings)?,
        animations: album.animations(&shots, &findings)?,
        not_run: after.not_run.iter().cloned().collect(),
        findings: findings.into_iter().map(|(finding, _)| finding).collect(),
        screenshots,
    })
}

type Shot<'a> = (&'a View, &'a Screenshot);
type Found<'a> = (Finding, Sighting<'a>);

struct Album<'a> {
    before: Option<&'a Survey>,
    out: &'a Path,
}

impl Album<'_> {
    fn keep(&self, view: &View, file: &str, folder: &str) -> io::Result<String> {
        self.save(
            &format!("{folder}/{file}"),
            &fs_err::read(view.dir.join(file))?,
        )
    }

    fn save(&self, name: &str, png: &[u8]) -> io::Result<String> {
        let path = self.out.join(name);
        fs_err::create_dir_all(path.parent().unwrap_or(self.out))?;
        fs_err::write(path, png)?;
        Ok(name.into())
    }

    /// Goes picture by picture, so that each is decoded once and only one is in memory.
    fn crop_findings(&self, findings: &mut [Found]) -> io::Result<()> {
        let mut wanted = Vec::new();
        for (number, (finding, Sighting { view, fault, .. })) in (1..=MOST_CROPS).zip(findings) {
            let (width, height) = view.measured;
            let region = fault.region.map(|rect| rect.pixels());
            let top = region.map_or(0, |region| region.y);
            let Some(slice) = view.slices.iter().rfind(|slice| slice.top <= top) else {
                continue;
            };
            let element = region.map(|region| Region {
                y: region.y - slice.top,
                ..region
            });
            let frame = element.map_or(
                Region {
                    x: 0,
                    y: 0,
                    width,
                    height,
                },
                frame_around,
            );
            wanted.push((view.dir.join(&slice.file), frame, element, number, finding));
        }
        wanted.sort_by(|a, b| a.0.cmp(&b.0));
        for crops in wanted.chunk_by_mut(|a, b| a.0 == b.0) {
            let rows = crops
                .iter()
                .map(|(_, frame, ..)| frame.y + frame.height)
                .max();
            let page = Image::open(&crops[0].0, rows.unwrap_or_default())?;
            for (_, frame, element, number, finding) in crops {
                if frame.x >= page.width || frame.y >= page.height {
                    continue;
                }
                let mut crop = page.crop(*frame);
                if let Some(element) = element {
                    crop.outline(
                        Region {
                            x: element.x - frame.x,
                            y: element.y - frame.y,
                            ..*element
                        },
                        RED,
                    );
                }
                finding.picture = Some(self.save(
                    &format!("findings/{number}-{}.png", finding.check),
                    &crop.encode()?,
                )?);
            }
        }
        Ok(())
    }

    fn screenshot(&self, view: &View) -> io::Result<Screenshot> {
        let kept = view
            .slices
            .iter()
            .map(|slice| self.keep(view, &slice.file, "after"));
        let mut slices = kept.collect::<io::Result<Vec<_>>>()?;
        let base = self.before.and_then(|survey| survey.view(&view.at));
        let base = base.filter(|base| !base.slices.is_empty());
        Ok(Screenshot {
            page: view.at.page.clone(),
            state: view.at.state.clone(),
            viewport: view.at.viewport,
            measured: view.measured,
            ended_at: view.ended_at.clone(),
            path: slices.remove(0),
            slices,
            before: base
                .map(|base| self.keep(base, &base.slices[0].file, "before"))
                .transpose()?,
            changes: base
                .map(|base| self.changes(view, base))
                .transpose()?
                .unwrap_or_default(),
        })
    }

    fn changes(&self, view: &View, base: &View) -> io::Result<Vec<ChangedRegion>> {
        let open = |view: &View, slice: Option<&Slice>| match slice {
            Some(slice) => Image::open(&view.dir.join(&slice.file), u32::MAX),
            None => Ok(Image::filled(0, 0, picture::WHITE)),
        };
        let mut changes = Vec::new();
        for index in 0..view.slices.len().max(base.slices.len()) {
            let (old, new) = (base.slices.get(index), view.slices.get(index));
            if old.map(|slice| &slice.hash) == new.map(|slice| &slice.hash) {
                continue;
            }
            let top = old.or(new).map_or(0, |slice| slice.top);
            let restless = view
                .restless
                .iter()
                .chain(&base.restless)
                .filter(|region| region.y >= top);
            let ignored: Vec<_> = restless
                .map(|&region| Region {
                    y: region.y - top,
                    ..region
                })
                .collect();
            let (old, new) = (open(base, old)?, open(view, new)?);
            for region in picture::changed_regions(&old, &new, &ignored)
                .into_iter()
                .take(MOST_CHANGES)
            {
                let name = |side| {
                    format!(
                        "changes/{}-{}-{side}.png",
                        view.at.stem(),
                        changes.len() + 1
                    )
                };
                let crop = |image: &Image, side| {
                    self.save(&name(side), &image.crop(frame_around(region)).encode()?)
                };
                let (before, after) = (crop(&old, "before")?, crop(&new, "after")?);
                changes.push(ChangedRegion {
                    region: Region {
                        y: region.y + top,
                        ..region
                    },
                    before,
                    after,
                });
            }
        }
        Ok(changes)
    }

    /// Rows with blocking findings come first, then those that changed.
    fn contact_sheet(&self, shots: &[Shot], findings: &[Found]) -> io::Result<Option<String>> {
        let mut groups: Vec<Vec<Shot>> = Vec::new();
        for &shot in shots {
            match groups.iter_mut().find(|group| {
                (&group[0].1.page, &group[0].1.state) == (&shot.1.page, &shot.1.state)
            }) {
                Some(group) => group.push(shot),
                None => groups.push(vec![shot]),
            }
        }
        let mut rows: Vec<_> = groups
            .iter()
            .map(|group| self.row(group, findings))
            .collect();
        rows.sort_by_key(|(rank, _)| *rank);
        let rows: Vec<_> = rows.into_iter().map(|(_, row)| row).collect();
        if rows.is_empty() {
            return Ok(None);
        }
        self.save(
            "contact-sheet.png",
            &picture::contact_sheet(&rows)?.encode()?,
        )
        .map(Some)
    }

    fn row(&self, group: &[Shot], findings: &[Found]) -> ((bool, bool), Row) {
        let at = &group[0].0.at;
        let blocking = findings.iter().filter(|(finding, _)| {
            finding.blocks() && finding.page == at.page && finding.state == at.state
        });
        let blocking: Vec<_> = blocking.map(|(_, sighting)| sighting.fault).collect();
        let tile = |(view, shot): &Shot| {
            let blocks = |fault: &&crate::fault::Fault| {
                blocking
                    .iter()
                    .any(|shown| (&shown.rule, &shown.cause) == (&fault.rule, &fault.cause))
            };
            Tile {
                viewport: shot.viewport,
                picture: self.out.join(&shot.path),
                faults: view
                    .faults
                    .iter()
                    .filter(blocks)
                    .filter_map(|fault| Some(fault.region?.pixels()))
                    .collect(),
                changes: shot.changes.iter().map(|change| change.region).collect(),
            }
        };
        let changed = group.iter().any(|(_, shot)| self.has_changed(shot));
        let count = if blocking.is_empty() {
            String::new()
        } else {
            format!("[{} blocking] ", blocking.len())
        };
        let caption = format!(
            "{count}{}{}",
            if changed { "[changed] " } else { "" },
            at.title()
        );
        (
            (blocking.is_empty(), !changed),
            Row {
                caption,
                tiles: group.iter().map(tile).collect(),
            },
        )
    }

    fn has_changed(&self, shot: &Screenshot) -> bool {
        self.before.is_some() && (shot.before.is_none() || !shot.changes.is_empty())
    }

    fn animations(&self, shots: &[Shot], findings: &[Found]) -> io::Result<Vec<Animation>> {
        let mut animations = Vec::new();
        for take in shots
            .chunk_by(|(a, _), (b, _)| (&a.at.flow, a.at.viewport) == (&b.at.flow, b.at.viewport))
        {
            let at = &take[0].0.at;
            let differs =
                self.before.is_none() || take.iter().any(|(_, shot)| self.has_changed(shot));
            let Some(flow) = at.flow.clone().filter(|_| differs && take.len() > 1) else {
                continue;
            };
            let (width, height) = at.viewport.size();
            let frame = |(_, shot): &Shot| {
                Ok(
                    Image::open(&self.out.join(&shot.path), height)?.crop(Region {
                        x: 0,
                        y: 0,
                        width,
                        height,
                    }),
                )
            };
            let frames = take.iter().map(frame).collect::<io::Result<Vec<_>>>()?;
            let path = self.save(
                &format!("animations/{}.png", at.stem()),
                &picture::animate(&frames, FLOW_FRAME_MILLISECONDS)?,
            )?;
            animations.push(Animation {
                title: flow,
                viewport: at.viewport,
                path,
            });
        }
        for (view, _) in shots {
            let is_new = |(finding, _): &Found| {
                finding.new
                    && finding.check == ibni_evidence::qa::Check::Motion
                    && finding.page == view.at.page
            };
            if let Some(film) = view.film.as_ref().filter(|_| findings.iter().any(is_new)) {
                let path = self.keep(view, film, "animations")?;
                animations.push(Animation {
                    title: view.at.title(),
                    viewport: view.at.viewport,
                    path,
                });
            }
        }
        Ok(animations)
    }
}

fn frame_around(region: Region) -> Region {
    let frame = grow(region, CROP_MARGIN);
    Region {
        height: frame.height.min(TALLEST_CROP),
        ..frame
    }
}
