//! The tutorial's commands, run as they are written.

use std::path::Path;

use crate::support::{IBNI, Ibni, world};

#[test]
fn the_tutorial_ends_with_its_change_merged_and_its_task_gone() {
    let tutorial = include_str!("../../../../docs/tutorial.md");
    let blocks = tutorial
        .split("```sh\n")
        .skip(1)
        .map(|block| block.split("```").next().unwrap());
    let here = world().folder("tutorial");
    let path = format!(
        "PATH='{}':$PATH\n",
        Path::new(IBNI).parent().unwrap().display()
    );
    let shown = here.sh(&(path + &blocks.collect::<String>()));
    for expected in [
        "red, as it should be",
        "refused: nothing has passed",
        "three cost 750",
        "Safe to merge",
    ] {
        assert!(shown.contains(expected), "no {expected:?} in:\n{shown}");
    }
    let shop = here.world().folder("tutorial/shop");
    assert!(shop.read("price.js").contains("250 * quantity"));
    assert_eq!(shop.json(&["list"], 0)["tasks"], serde_json::json!([]));
}
