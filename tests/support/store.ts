import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

/** Runs one statement on a database of a state folder. No supervisor in this process may have that file open. */
export function inStore(stateDir: string, sql: string, file = "state.db") {
  const database = new DatabaseSync(join(stateDir, file), { timeout: 30_000 });
  try {
    return database.prepare(sql).all();
  } finally {
    database.close();
  }
}
