//! The store as one SQLite file. Records are JSON; columns exist only to find them.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Params, TransactionBehavior, params, params_from_iter};
use serde::de::DeserializeOwned;

use super::{RunQuery, Store, StoreError};
use crate::{Entry, Journal, Run, RunId, Subject, TreeId};

/// Step `n` takes the store from format `n` to `n + 1`. Never edit a step that has been released.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE runs (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        repository TEXT NOT NULL,
        project TEXT NOT NULL,
        work TEXT NOT NULL,
        kind TEXT NOT NULL,
        tree TEXT NOT NULL,
        code TEXT NOT NULL,
        key TEXT,
        reused INTEGER NOT NULL,
        finished INTEGER NOT NULL,
        record TEXT NOT NULL
    );
    CREATE INDEX runs_by_tree ON runs (tree, repository, project, reused);
    CREATE INDEX runs_by_code ON runs (code, repository, project) WHERE kind != 'verify';
    CREATE INDEX runs_by_work ON runs (work, kind);
    CREATE INDEX runs_of_work ON runs (work);
    CREATE INDEX runs_in_flight ON runs (finished) WHERE finished = 0;
    CREATE TABLE journal (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        work TEXT NOT NULL,
        at TEXT NOT NULL,
        record TEXT NOT NULL
    );
    CREATE INDEX journal_by_work ON journal (work);
"];

/// The write-ahead log is read on every first open, so it is folded in once it is this long.
const LONGEST_LOG: u64 = 512 << 10;
const PATIENCE: Duration = Duration::from_secs(60);

/// A [`Store`] in a SQLite file, safe for many processes and for `kill -9` at any moment.
#[derive(Debug)]
pub struct SqliteStore {
    connection: Connection,
}

impl SqliteStore {
    /// Opens the file, creating or migrating it as needed. Its folder must exist.
    pub fn open(file: &Path) -> Result<Self, StoreError> {
        let mut connection = Connection::open(file)?;
        connection.busy_timeout(PATIENCE)?;
        if format_of(&connection)? < MIGRATIONS.len() {
            // Switching to WAL does not wait for other writers, so first openers take turns.
            let turn = std::fs::File::create(file.with_extension("lock")).map_err(backend)?;
            turn.lock().map_err(backend)?;
            migrate(&mut connection)?;
        }
        // In WAL mode this survives any crash of the process without a sync for each write.
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        // Folding the log in on every close would cost each command four syncs.
        let log = std::fs::metadata(file.with_file_name(format!(
            "{}-wal",
            file.file_name().unwrap_or_default().display()
        )));
        let is_short = !log.is_ok_and(|log| log.len() > LONGEST_LOG);
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_short)?;
        Ok(Self { connection })
    }

    /// The newest run of each task or checkout, newest first.
    pub fn newest_of_each_work(&self, limit: usize) -> Result<Vec<Run>, StoreError> {
        self.records(
            "SELECT record FROM runs WHERE seq IN (SELECT max(seq) FROM runs GROUP BY work) ORDER BY seq DESC LIMIT ?1",
            [u32::try_from(limit).unwrap_or(u32::MAX)],
        )
    }

    /// Every journal's entries, oldest first, each with whose it is and when it was made.
    pub fn dated_entries(&self) -> Result<Vec<(String, Timestamp, Entry)>, StoreError> {
        self.records(
            "SELECT json_array(work, at, json(record)) FROM journal ORDER BY seq",
            [],
        )
    }

    /// Deletes finished runs for good.
    pub fn forget(&self, ids: &[RunId]) -> Result<(), StoreError> {
        let transaction = self.connection.unchecked_transaction()?;
        for id in ids {
            transaction.execute("DELETE FROM runs WHERE id = ?1 AND finished", [id.as_str()])?;
        }
        Ok(transaction.commit()?)
    }

    fn records<T: DeserializeOwned>(
        &self,
        sql: &str,
        values: impl Params,
    ) -> Result<Vec<T>, StoreError> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let rows = statement.query_map(values, |row| row.get::<_, String>(0))?;
        rows.map(|json| serde_json::from_str(&json?).map_err(backend))
            .collect()
    }
}

fn format_of(connection: &Connection) -> Result<usize, StoreError> {
    let found: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    match (found as usize, MIGRATIONS.len()) {
        (found, known) if found > known => Err(StoreError::TooNew { found, known }),
        (found, _) => Ok(found),
    }
}

fn migrate(connection: &mut Connection) -> Result<(), StoreError> {
    // Another process's first read can hold off the switch for a moment.
    let mut tries = 0;
    while let Err(error) = connection.pragma_update(None, "journal_mode", "WAL") {
        tries += 1;
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || tries > 1000 {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for step in &MIGRATIONS[format_of(&transaction)?..] {
        transaction.execute_batch(step)?;
    }
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}

impl Store for SqliteStore {
    fn save(&self, run: &Run) -> Result<bool, StoreError> {
        let subject = &run.subject;
        let changed = self.connection.prepare_cached(
            "INSERT INTO runs (id, repository, project, work, kind, tree, code, key, reused, finished, record)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
             ON CONFLICT (id) DO UPDATE SET finished = ?10, record = ?11 WHERE NOT runs.finished",
        )?.execute(params![
            run.id.as_str(),
            subject.repository,
            subject.project,
            subject.work,
            run.kind.as_str(),
            subject.tree.as_str(),
            subject.code,
            run.key,
            run.reused.is_some(),
            run.is_finished(),
            serde_json::to_string(run).map_err(backend)?,
        ])?;
        Ok(changed > 0)
    }

    fn run(&self, id: &RunId) -> Result<Option<Run>, StoreError> {
        Ok(self
            .records("SELECT record FROM runs WHERE id = ?1", [id.as_str()])?
            .pop())
    }

    fn runs(&self, query: &RunQuery) -> Result<Vec<Run>, StoreError> {
        let filters = [
            ("repository", query.repository.as_deref()),
            ("work", query.work.as_deref()),
            ("kind", query.kind.map(|kind| kind.as_str())),
            ("tree", query.tree.as_ref().map(TreeId::as_str)),
            ("key", query.key.as_deref()),
        ];
        let set = filters
            .iter()
            .filter_map(|(column, value)| Some((column, (*value)?)));
        let conditions: String = set
            .clone()
            .map(|(column, _)| format!(" AND {column} = ?"))
            .collect();
        let state = if query.unfinished {
            "finished = 0"
        } else {
            "1"
        };
        let limit = query
            .limit
            .and_then(|limit| i64::try_from(limit).ok())
            .unwrap_or(-1);
        let sql = format!(
            "SELECT record FROM runs WHERE {state}{conditions} ORDER BY seq DESC LIMIT {limit}"
        );
        self.records(&sql, params_from_iter(set.map(|(_, value)| value)))
    }

    fn runs_bearing_on(
        &self,
        subject: &Subject,
        other_trees: &[TreeId],
    ) -> Result<Vec<Run>, StoreError> {
        let trees: Vec<_> = other_trees.iter().chain([&subject.tree]).collect();
        let trees = serde_json::to_string(&trees).map_err(backend)?;
        self.records(
            "WITH trees AS (SELECT value AS wanted FROM json_each(?3))
             SELECT record FROM runs WHERE seq IN (
                 SELECT seq FROM runs
                 WHERE tree IN trees AND repository = ?1 AND project = ?2 AND reused = 0
                 UNION ALL
                 SELECT (SELECT max(seq) FROM runs
                         WHERE tree = wanted AND repository = ?1 AND project = ?2 AND reused = 1)
                 FROM trees
                 UNION ALL
                 SELECT seq FROM runs
                 WHERE code = ?4 AND repository = ?1 AND project = ?2 AND kind != 'verify'
             ) ORDER BY seq",
            params![subject.repository, subject.project, trees, subject.code],
        )
    }

    fn append(&self, work: &str, entry: &Entry) -> Result<(), StoreError> {
        let record = serde_json::to_string(entry).map_err(backend)?;
        self.connection.execute(
            "INSERT INTO journal (work, at, record) VALUES (?1, ?2, ?3)",
            params![work, Timestamp::now().to_string(), record],
        )?;
        Ok(())
    }

    fn journal(&self, work: &str) -> Result<Journal, StoreError> {
        self.records(
            "SELECT record FROM journal WHERE work = ?1 ORDER BY seq",
            [work],
        )
        .map(Journal)
    }
}

fn backend(error: impl std::error::Error + Send + Sync + 'static) -> StoreError {
    StoreError::Backend(Box::new(error))
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        // On a full disk the first thing to fail is often the growth of WAL's shared-memory file.
        let no_room_for_index = (error.sqlite_error())
            .is_some_and(|error| error.extended_code.get() == rusqlite::ffi::SQLITE_IOERR_SHMSIZE);
        match error.sqlite_error_code() == Some(ErrorCode::DiskFull) || no_room_for_index {
            true => Self::Full,
            false => backend(error),
        }
    }
}
