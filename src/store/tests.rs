use std::fs;
use std::path::Path;
use std::time::SystemTime;

use rusqlite::Connection;
use serde_json::json;

use super::*;

fn store(dir: &Path) -> Arc<Store> {
    Store::new(Some(dir.into()))
}

fn nth(n: usize) -> Uuid {
    key(&[&n.to_string()])
}

async fn saved(dir: &Path, values: impl IntoIterator<Item = (Uuid, impl Serialize)>) -> Arc<Store> {
    let store = store(dir);
    values.into_iter().for_each(|(key, value)| store.save(key, &value));
    store.flush().await;
    store
}

fn sql(dir: &Path) -> Connection {
    Connection::open(dir.join("state.db")).unwrap()
}

fn rows(dir: &Path) -> usize {
    sql(dir).query_row("SELECT count(*) FROM entries", [], |row| row.get::<_, u32>(0)).unwrap() as usize
}

fn write_old(path: PathBuf, text: &str, seconds_ago: u64) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    let time = SystemTime::now() - Duration::from_secs(seconds_ago);
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

fn old_record(dir: &Path, n: usize) -> PathBuf {
    dir.join(format!("{}.json", nth(n)))
}

#[tokio::test]
async fn records_are_private_and_reading_makes_no_file() {
    let home = tempfile::tempdir().unwrap();
    let dir = home.path().join("state");
    assert_eq!((store(&dir).load::<u32>(nth(0)), dir.exists()), (None, false));
    let _open = saved(&dir, (0..50).map(|n| (nth(0), n))).await;
    assert_eq!(store(&dir).load(nth(0)), Some(49));
    assert_eq!(store(&dir).load::<String>(nth(0)), None);
    #[cfg(unix)]
    for (name, mode) in [("", 0o700), ("state.db", 0o600), ("state.db-wal", 0o600), ("state.db-shm", 0o600)] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&dir.join(name).metadata().unwrap()) & 0o777, mode, "{name}");
    }
}

#[tokio::test]
async fn two_hosts_never_see_half_a_record() {
    let dir = tempfile::tempdir().unwrap();
    let one = saved(dir.path(), [(nth(0), "a".repeat(50_000))]).await;
    let [two, reader] = [(); 2].map(|()| store(dir.path()));
    for _ in 0..30 {
        one.save(nth(0), &"a".repeat(50_000));
        two.save(nth(0), &"b".repeat(50_000));
        let read = async { reader.load::<String>(nth(0)).map(|text| text.len()) };
        assert_eq!(tokio::join!(one.flush(), two.flush(), read).2, Some(50_000));
    }
    assert_eq!((one.error(), two.error()), (None, None));
}

#[tokio::test]
async fn the_oldest_records_go_and_an_older_fact_stays() {
    let dir = tempfile::tempdir().unwrap();
    Facts::new(dir.path()).save(FactKind::Terms, "child", json!(1))().unwrap();
    saved(dir.path(), (0..5).map(|n| (nth(n), n))).await;
    let store = saved(dir.path(), (5..MAX_RECORDS + 5).map(|n| (nth(n), n))).await;
    assert_eq!((rows(dir.path()), store.load::<u32>(nth(4)), store.load(nth(5))), (MAX_RECORDS + 1, None, Some(5)));
    assert_eq!(Facts::new(dir.path()).load(FactKind::Terms, "child"), Some(json!(1)));
}

#[tokio::test]
async fn a_folder_that_cannot_be_written_is_reported_and_written_once_it_can_be() {
    let home = tempfile::tempdir().unwrap();
    let (file, dir) = (home.path().join("file"), home.path().join("file/state"));
    fs::write(&file, "").unwrap();
    let host = saved(&dir, [(nth(0), 7)]).await;
    assert_eq!((host.load(nth(0)), host.error().is_some()), (Some(7), true));
    fs::remove_file(file).unwrap();
    host.flush().await;
    assert_eq!((host.error(), store(&dir).load(nth(0))), (None, Some(7)));
}

#[tokio::test]
async fn a_locked_database_is_read_and_is_written_once_it_is_free() {
    let dir = tempfile::tempdir().unwrap();
    let (host, other) = (saved(dir.path(), [(nth(0), 1)]).await, sql(dir.path()));
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    host.save(nth(0), &2);
    host.flush().await;
    assert!(host.error().unwrap().contains("locked"));
    assert_eq!((host.load(nth(0)), store(dir.path()).load(nth(0))), (Some(2), Some(1)));
    other.execute_batch("COMMIT").unwrap();
    host.flush().await;
    assert_eq!((host.error(), store(dir.path()).load(nth(0))), (None, Some(2)));
}

#[tokio::test]
async fn a_later_version_of_the_database_is_left_alone() {
    let dir = tempfile::tempdir().unwrap();
    saved(dir.path(), [(nth(0), 1)]).await;
    sql(dir.path()).pragma_update(None, "user_version", 99).unwrap();
    assert!(saved(dir.path(), [(nth(1), 1)]).await.error().unwrap().contains("later version"));
    assert_eq!(rows(dir.path()), 1);
}

#[tokio::test]
async fn a_damaged_database_is_set_aside_and_what_can_be_read_of_it_is_kept() {
    for (damage, kept) in [(0..100, 0), (40 * 4096..41 * 4096, 280)] {
        let (first, dir) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        saved(first.path(), (0..300).map(|n| (nth(n), "x".repeat(1000)))).await;
        sql(first.path()).pragma_update(None, "wal_checkpoint", "TRUNCATE").unwrap();
        let mut bytes = fs::read(first.path().join("state.db")).unwrap();
        bytes[damage].fill(0xff);
        fs::write(dir.path().join("state.db"), &bytes).unwrap();

        let readable = |store: &Store| (0..300).filter_map(|n| store.load::<String>(nth(n))).count();
        let hosts = [(); 2].map(|()| store(dir.path()));
        hosts.iter().for_each(|host| assert!(readable(host) < 300));
        for (n, host) in hosts.iter().enumerate() {
            host.save(nth(1000 + n), &n);
            host.flush().await;
        }
        let later = store(dir.path());
        assert_eq!([later.load(nth(1000)), later.load(nth(1001))], [Some(0), Some(1)]);
        assert!(readable(&later) >= kept);
        assert_eq!(fs::read(dir.path().join("state.db.damaged")).unwrap(), bytes);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_folder_that_is_deleted_under_a_host_is_made_again() {
    let home = tempfile::tempdir().unwrap();
    let dir = home.path().join("state");
    let host = saved(&dir, [(nth(0), 1)]).await;
    fs::remove_dir_all(&dir).unwrap();
    host.save(nth(1), &2);
    host.flush().await;
    assert_eq!((host.load::<u32>(nth(0)), store(&dir).load(nth(1))), (None, Some(2)));
}

#[tokio::test]
async fn format_1_is_read_at_once_and_taken_in_whole_by_hosts_that_start_together() {
    let home = tempfile::tempdir().unwrap();
    let dir = home.path();
    (0..1200).for_each(|n| write_old(old_record(dir, n), &n.to_string(), 60));
    write_old(dir.join("facts/charter/ee90bc16-88cb-5d62-8e1f-1e343d8ebf85.json"), r#"{"role":"审查"}"#, 60);
    write_old(dir.join("notes.json"), "mine", 60);
    let assert_whole = || {
        let store = store(dir);
        assert!((0..1200).all(|n| store.load(nth(n)) == Some(n)));
        assert_eq!(Facts::new(dir).load(FactKind::Terms, "../child"), Some(json!({ "role": "审查" })));
    };
    assert_whole();
    let host = |n: usize| saved(dir, [(nth(2000 + n), n)]);
    let (one, two, three, ()) = tokio::join!(host(0), host(1), host(2), async {
        tokio::task::yield_now().await;
        assert_whole();
    });
    assert_eq!([one.error(), two.error(), three.error()], [None, None, None]);
    assert_whole();
    assert_eq!((rows(dir), format_1::files(dir).len(), dir.join("facts").exists()), (1204, 0, false));
    assert!(dir.join("notes.json").exists());
}

#[tokio::test]
async fn of_a_file_and_a_row_the_later_one_counts() {
    let home = tempfile::tempdir().unwrap();
    let dir = home.path();
    saved(dir, [(nth(0), "row"), (nth(1), "row")]).await;
    // A migration that was killed has left the first, and an earlier release has written the second since.
    write_old(old_record(dir, 0), r#""file""#, 60);
    write_old(old_record(dir, 1), r#""file""#, 0);
    let values = || [0, 1].map(|n| store(dir).load::<String>(nth(n)).unwrap());
    assert_eq!(values(), ["row", "file"]);
    saved(dir, [(nth(2), 0)]).await;
    assert_eq!((values(), format_1::files(dir).len()), (["row".into(), "file".into()], 0));
}
