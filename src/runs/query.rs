//! Reads the history. Every call blocks.

use std::io;
use std::path::Path;

use indexmap::IndexMap;
use rusqlite::{Connection, OptionalExtension, Row};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Run;
use super::database::{SCHEMA, UNITS_PER_DOLLAR, dead_hosts};
use crate::common::events::Usage;
use crate::delegation::Status;
use crate::store::database::{Database, Durability};

const TOTALS: &str = "SELECT name, latest, runs, runs_with_cost, input, output, cache_read, cache_write, pending, cost
    FROM totals WHERE kind = ?1";

pub struct RunHistory(Database);

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(export, export_to = "runs.ts", optional_fields)]
pub struct RunQuery {
    /// The id of a run or of a tree, or its start, or the whole id of a session or a subagent.
    pub id: Option<String>,
    /// Only so many of the latest.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS, clap::ValueEnum, strum::AsRefStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[ts(export, export_to = "runs.ts")]
pub enum Grouping {
    Tree,
    Agent,
    Day,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "runs.ts", rename = "RunTotal")]
pub struct Total {
    /// The tree's id, the agent or the day.
    pub name: String,
    /// For a tree, what its first run was for.
    pub title: Option<String>,
    /// For a tree, the session at its top.
    pub session: Option<String>,
    /// When its latest run started.
    pub latest_at: i64,
    pub runs: u32,
    /// With fewer of these than runs, the cost is only part of the whole.
    pub runs_with_cost: u32,
    pub usage: Usage,
}

/// The runs of one tree.
#[derive(Debug, Clone, Default, Serialize, TS)]
#[ts(export, export_to = "runs.ts")]
pub struct Timeline {
    pub total: Total,
    /// Each comes after the one that it worked for.
    pub lanes: Vec<Lane>,
}

/// The runs of one session, oldest first.
#[derive(Debug, Clone, Serialize, TS)]
#[ts(export, export_to = "runs.ts")]
pub struct Lane {
    pub depth: usize,
    pub runs: Vec<Run>,
}

impl RunHistory {
    pub fn new(state_dir: &Path) -> Self {
        Self(Database::new(state_dir, &SCHEMA))
    }

    /// Oldest first. An id that fits several runs or trees is an error.
    pub fn runs(&self, RunQuery { id, limit }: &RunQuery) -> io::Result<Vec<Run>> {
        let (column, value) = match id {
            None => ("''", String::new()),
            Some(id) => match self.resolve(id.trim())? {
                Some(found) => found,
                None => return Ok(Vec::new()),
            },
        };
        // Hosts are looked at first. One that ends after that has stored how its runs ended, or they still count as running.
        let dead = self.read(|db| dead_hosts(db, self.0.dir()))?;
        let sql = format!("SELECT json, local_time, host FROM runs WHERE {column} = ? ORDER BY started DESC LIMIT ?");
        let runs: Vec<_> = self.read(|db| {
            db.prepare_cached(&sql)?
                .query_map((&value, limit.map_or(-1, i64::from)), |row| run_of(row, &dead))?
                .collect()
        })?;
        Ok(runs.into_iter().rev().flatten().collect())
    }

    /// The column that has `id`, and its whole value there.
    fn resolve(&self, id: &str) -> io::Result<Option<(&'static str, String)>> {
        let sql = "SELECT DISTINCT 'session', session FROM (SELECT session FROM runs WHERE session = ?1 LIMIT 1)
            UNION ALL SELECT 'id', id FROM runs WHERE id >= ?2 AND id < ?2 || 'g'
            UNION ALL SELECT 'tree', name FROM totals WHERE kind = 'tree' AND name >= ?2 AND name < ?2 || 'g' LIMIT 2";
        let found: Vec<(String, String)> = self
            .read(|db| db.prepare_cached(sql)?.query_map((id, id.to_lowercase()), |row| row.try_into())?.collect())?;
        match &found[..] {
            [(column, _), ..] if column == "session" => Ok(Some(("session", id.into()))),
            [] => Ok(None),
            [(column, value)] => Ok(Some((if column == "id" { "id" } else { "tree" }, value.clone()))),
            _ => Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                format!("several ids begin with `{id}`; give more of it"),
            )),
        }
    }

    /// The one with the latest run first.
    pub fn totals(&self, by: Grouping, limit: Option<u32>) -> io::Result<Vec<Total>> {
        self.read(|db| {
            let mut select = db.prepare_cached(&format!("{TOTALS} ORDER BY latest DESC LIMIT ?2"))?;
            select.query_map((by.as_ref(), limit.map_or(-1, i64::from)), |row| total_of(db, by, row))?.collect()
        })
    }

    /// With so many of the tree's latest runs. Its total counts all.
    pub fn timeline(&self, tree: &str, limit: Option<u32>) -> io::Result<Option<Timeline>> {
        let runs = self.runs(&RunQuery { id: Some(tree.into()), limit })?;
        let total = self.read(|db| {
            let mut select = db.prepare_cached(&format!("{TOTALS} AND name = ?2"))?;
            select.query_row((Grouping::Tree.as_ref(), tree), |row| total_of(db, Grouping::Tree, row)).optional()
        })?;
        Ok(total.map(|total| Timeline { total, lanes: lanes(runs) }))
    }

    /// No writer may ever meet the damage that a read has met, so it is mended from here.
    fn read<T: Default>(&self, query: impl Fn(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        let found = self.0.read(&query).or_else(|error| match error.is_damage() {
            true => self.0.write(Durability::Crash, |db| Ok(Some(query(db)?))),
            false => Err(error),
        });
        found.map(Option::unwrap_or_default).map_err(|error| self.0.explain(&error))
    }
}

/// `None` for a run that a later version has stored in a form that this one does not know.
fn run_of(row: &Row, dead: &[String]) -> rusqlite::Result<Option<Run>> {
    let (json, local_time, host): (String, String, Option<String>) = row.try_into()?;
    let Ok(mut run) = serde_json::from_str::<Run>(&json) else { return Ok(None) };
    if run.outcome == Status::Running && host.is_none_or(|host| dead.contains(&host)) {
        run.outcome = Status::Interrupted;
    }
    Ok(Some(Run { local_time, doing: run.doing.filter(|_| run.outcome == Status::Running), ..run }))
}

fn total_of(db: &Connection, by: Grouping, row: &Row) -> rusqlite::Result<Total> {
    let count = |column| row.get(column).map(i64::unsigned_abs);
    let (name, runs_with_cost, cost): (String, _, i64) = (row.get(0)?, row.get(3)?, row.get(9)?);
    let first = "SELECT json, local_time, host FROM runs WHERE tree = ? ORDER BY started LIMIT 1";
    let first = match by {
        Grouping::Tree => db.prepare_cached(first)?.query_row([&name], |row| run_of(row, &[])).optional()?.flatten(),
        Grouping::Agent | Grouping::Day => None,
    };
    let usage = Usage {
        input_tokens: count(4)?,
        output_tokens: count(5)?,
        cache_read_tokens: count(6)?,
        cache_write_tokens: count(7)?,
        pending_tokens: row.get(8)?,
        cost_usd: (runs_with_cost > 0).then_some(cost as f64 / UNITS_PER_DOLLAR),
    };
    let (title, session) = first.map(|run| (run.title().to_owned(), run.parent.unwrap_or(run.session))).unzip();
    Ok(Total { name, title, session, latest_at: row.get(1)?, runs: row.get(2)?, runs_with_cost, usage })
}

fn lanes(runs: Vec<Run>) -> Vec<Lane> {
    let mut sessions: IndexMap<String, Vec<Run>> = IndexMap::new();
    runs.into_iter().for_each(|run| sessions.entry(run.session.clone()).or_default().push(run));
    let mut lanes = Vec::new();
    while !sessions.is_empty() {
        let is_top = |runs: &Vec<Run>| runs[0].parent.as_ref().is_none_or(|parent| !sessions.contains_key(parent));
        // The Node API lets sessions name each other as parents.
        let top = sessions.values().position(is_top).unwrap_or(0);
        let mut next = Vec::from_iter(sessions.shift_remove_index(top).map(|session| (0, session)));
        while let Some((depth, (session, runs))) = next.pop() {
            let children: Vec<_> =
                sessions.extract_if(.., |_, runs| runs[0].parent.as_ref() == Some(&session)).collect();
            next.extend(children.into_iter().rev().map(|child| (depth + 1, child)));
            lanes.push(Lane { depth, runs });
        }
    }
    lanes
}
