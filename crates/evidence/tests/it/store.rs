use ibni_evidence::{Kind, Outcome, Run, RunQuery, SqliteStore, Store, StoreError};

use crate::finished;

#[test]
fn a_finished_run_never_changes() {
    let dir = tempfile::tempdir().unwrap();
    let store = SqliteStore::open(&dir.path().join("store.db")).unwrap();
    let failed = finished(Kind::Verify, "tree", Outcome::Failed);
    assert!(store.save(&failed).unwrap());
    assert!(
        !store
            .save(&Run {
                outcome: Some(Outcome::Passed),
                ..failed.clone()
            })
            .unwrap()
    );
    assert_eq!(store.run(&failed.id).unwrap(), Some(failed));
}

#[test]
fn many_writers_can_open_a_new_store_at_once() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("store.db");
    std::thread::scope(|threads| {
        for _ in 0..20 {
            threads.spawn(|| {
                SqliteStore::open(&file)
                    .unwrap()
                    .save(&finished(Kind::Verify, "tree", Outcome::Passed))
                    .unwrap()
            });
        }
    });
    assert_eq!(
        SqliteStore::open(&file)
            .unwrap()
            .runs(&RunQuery::default())
            .unwrap()
            .len(),
        20
    );
}

#[test]
fn a_store_from_a_later_release_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("store.db");
    rusqlite::Connection::open(&file)
        .unwrap()
        .pragma_update(None, "user_version", 999)
        .unwrap();
    assert!(matches!(
        SqliteStore::open(&file),
        Err(StoreError::TooNew { found: 999, .. })
    ));
}
