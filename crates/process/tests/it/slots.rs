use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use ibni_process::{Cancel, Env, Slot, Slots, is_nested};

use crate::support::{Bench, is_second_process};

fn take(slots: &Slots, label: &str) -> Slot {
    slots
        .acquire(label, &Env::new(), &Cancel::new(), |_| {})
        .unwrap()
        .unwrap()
}

/// `None` if it would have to wait.
fn try_take(slots: &Slots, env: &Env) -> Option<Slot> {
    let cancel = Cancel::new();
    slots
        .acquire("impatient", env, &cancel, |_| cancel.cancel())
        .unwrap()
}

#[test]
fn serves_in_order_of_arrival_and_says_who_is_in_the_way() {
    let bench = Bench::new();
    let slots = &Slots::new(bench.dir.join("slots"), 1);
    let first = take(slots, "verify of shop");
    let served = &Mutex::new(Vec::new());
    std::thread::scope(|threads| {
        for place in 0..12 {
            let (tell, told) = std::sync::mpsc::channel();
            threads.spawn(move || {
                let _slot =
                    slots.acquire(&place.to_string(), &Env::new(), &Cancel::new(), |waiting| {
                        drop(tell.send(waiting.clone()))
                    });
                served.lock().unwrap().push(place);
            });
            let waiting = told.recv().unwrap();
            assert_eq!(
                (waiting.ahead, waiting.holders[0].label.as_str()),
                (place, "verify of shop")
            );
            assert_eq!(slots.view().unwrap().queue[place].label, place.to_string());
        }
        drop(first);
    });
    assert_eq!(*served.lock().unwrap(), Vec::from_iter(0..12));
    assert_eq!(slots.view().unwrap(), Default::default());
}

#[test]
fn never_gives_out_more_than_it_has() {
    let bench = Bench::new();
    let slots = Slots::new(bench.dir.join("slots"), 2);
    let both = [take(&slots, "a"), take(&slots, "b")];
    assert!(try_take(&slots, &Env::new()).is_none());
    assert!(slots.view().unwrap().queue.is_empty());
    drop(both);
    let inside = AtomicUsize::new(0);
    std::thread::scope(|threads| {
        for _ in 0..12 {
            threads.spawn(|| {
                let _slot = take(&slots, "c");
                assert!(inside.fetch_add(1, SeqCst) < 2);
                std::thread::sleep(std::time::Duration::from_millis(20));
                inside.fetch_sub(1, SeqCst);
            });
        }
    });
}

#[test]
fn a_killed_holder_frees_its_slot_though_its_child_lives() {
    let bench = Bench::new();
    let slots = Slots::new(bench.dir.join("slots"), 1);
    if is_second_process() {
        let _slot = take(&slots, "doomed");
        bench.run(&bench.scope(), "echo $$ >pid; exec sleep 300");
        return;
    }
    let mut holder = bench.second_process().spawn().unwrap();
    bench.pid("pid");
    assert_eq!(slots.view().unwrap().holders[0].pid, holder.id());
    holder.kill().unwrap();
    holder.wait().unwrap();
    assert!(try_take(&slots, &Env::new()).is_some());
    assert_eq!(
        ibni_process::sweep_abandoned(bench.ledger())
            .unwrap()
            .stopped,
        1
    );
}

#[test]
fn a_child_borrows_only_while_the_lender_holds() {
    let bench = Bench::new();
    let slots = Slots::new(bench.dir.join("slots"), 1);
    let (parent, mut env) = (take(&slots, "parent"), Env::new());
    assert!(!is_nested(&env));
    parent.lend(&mut env);
    assert!(try_take(&slots, &env).unwrap().is_borrowed());
    assert!(is_nested(&env));

    drop(parent);
    let _other = take(&slots, "other");
    assert!(!is_nested(&env) && try_take(&slots, &env).is_none());
}
