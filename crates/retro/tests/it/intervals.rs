use fastrand::Rng;
use ibni_retro::{Summary, Unit};

/// Turns a chance into a sample.
type Draw = fn(f64) -> f64;

#[test]
fn intervals_hold_the_true_value_about_nineteen_times_in_twenty() {
    let mut random = Rng::with_seed(3);
    let kinds: [(Unit, f64, Draw); 3] = [
        (Unit::Seconds, std::f64::consts::LN_2, |chance| -chance.ln()),
        (Unit::Count, 1.0, |chance| (-chance.log2()).floor()),
        (Unit::Share, 0.3, |chance| (chance < 0.3).into()),
    ];
    for (unit, truth, draw) in kinds {
        for size in [6, 9, 20, 100] {
            let holds = |_: &usize| {
                let values = (0..size).map(|_| draw(random.f64())).collect();
                let (low, high) = Summary::of(unit, values).unwrap().interval.unwrap();
                (low..=high).contains(&truth)
            };
            let held = (0..1000).filter(holds).count();
            assert!((910..1000).contains(&held), "{unit:?} of {size}: {held}");
        }
    }
}

#[test]
fn a_share_gets_the_wilson_interval_and_few_samples_get_none() {
    let eight_of_ten = Summary::of(Unit::Share, [vec![1.0; 8], vec![0.0; 2]].concat());
    assert_eq!(
        Unit::Share.describe(eight_of_ten.as_ref()),
        "80% (49% to 94%, n=10)"
    );
    let few = Summary::of(Unit::Seconds, vec![9.0, 1.0, 2.0, 4.0]);
    assert_eq!(Unit::Seconds.describe(few.as_ref()), "3.0 s (n=4)");
}
