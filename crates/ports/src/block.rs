use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

const SIZE: u16 = 10;

/// The Fetch standard's bad ports above 1023, joined with Chromium's.
const REFUSED: [u16; 19] = [
    1719, 1720, 1723, 2049, 3659, 4045, 4190, 5060, 5061, 6000, 6566, 6665, 6666, 6667, 6668, 6669,
    6679, 6697, 10080,
];

/// Whether a browser may refuse to connect to this port. All under 1024 count.
pub fn is_refused_by_browsers(port: u16) -> bool {
    port < 1024 || REFUSED.contains(&port)
}

/// Ten ports in a row. It is stored as the list of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Block([u16; SIZE as usize]);

impl Block {
    /// Its ports, in order.
    pub fn ports(&self) -> [u16; 10] {
        self.0
    }

    /// Its first port.
    pub fn first(&self) -> u16 {
        self.0[0]
    }

    /// Blocks begin at multiples of ten, so two of them are the same or disjoint.
    pub(crate) fn starting_at(first: u16) -> Option<Self> {
        let fits = first.is_multiple_of(SIZE) && first.checked_add(SIZE - 1).is_some();
        fits.then(|| Self(std::array::from_fn(|offset| first + offset as u16)))
    }

    /// Every block within `range` that a browser will talk to.
    pub(crate) fn all_in(range: &RangeInclusive<u16>) -> impl Iterator<Item = Self> {
        let is_usable = |port: &u16| range.contains(port) && !is_refused_by_browsers(*port);
        range
            .clone()
            .filter_map(Self::starting_at)
            .filter(move |block| block.0.iter().all(is_usable))
    }
}
