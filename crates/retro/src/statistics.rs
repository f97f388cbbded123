//! Typical values, with 95% intervals that stay honest on few samples.

use serde::Serialize;

use crate::Unit;

/// With fewer, not even the whole range is a 95% interval for the median.
pub const FEWEST_SAMPLES: usize = 6;
const Z: f64 = 1.96;

/// Some samples, summed up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// How many there were.
    pub samples: usize,
    /// Their sum.
    pub total: f64,
    /// The median of times and tokens, the mean of counts, or a share.
    pub value: f64,
    /// The 95% interval of that value; none with too few samples.
    pub interval: Option<(f64, f64)>,
}

impl Summary {
    /// Sums up `values`; none if there are none.
    pub fn of(unit: Unit, mut values: Vec<f64>) -> Option<Self> {
        values.sort_by(f64::total_cmp);
        let samples = values.len();
        let median = values.get(samples / 2)?.midpoint(values[(samples - 1) / 2]);
        let total: f64 = values.iter().sum();
        let mean = total / samples as f64;
        let interval = || match unit {
            Unit::Seconds | Unit::Tokens => around_median(&values),
            Unit::Count => around_mean(&values, mean),
            Unit::Share => wilson(mean, samples as f64),
        };
        let value = if matches!(unit, Unit::Seconds | Unit::Tokens) {
            median
        } else {
            mean
        };
        Some(Self {
            samples,
            total,
            value,
            interval: (samples >= FEWEST_SAMPLES).then(interval),
        })
    }
}

/// From the ranks alone, so it assumes nothing about the shape of the data.
fn around_median(sorted: &[f64]) -> (f64, f64) {
    let n = sorted.len() as f64;
    let outside = ((n - 1.0 - Z * n.sqrt()) / 2.0).max(0.0) as usize;
    (sorted[outside], sorted[sorted.len() - 1 - outside])
}

fn around_mean(values: &[f64], mean: f64) -> (f64, f64) {
    let n = values.len() as f64;
    let spread = values
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / (n - 1.0);
    // A few equal counts do not show that there is no spread, so one more is imagined, two away.
    let variance = spread + 4.0 / n;
    // Close to Student's t from five degrees of freedom up.
    let t = Z + 3.1 / (n - 1.0);
    let reach = t * (variance / n).sqrt();
    ((mean - reach).max(0.0), mean + reach)
}

fn wilson(share: f64, n: f64) -> (f64, f64) {
    let pull = Z * Z / n;
    let centre = (share + pull / 2.0) / (1.0 + pull);
    let reach = Z * ((share * (1.0 - share) + pull / 4.0) / n).sqrt() / (1.0 + pull);
    ((centre - reach).max(0.0), (centre + reach).min(1.0))
}
