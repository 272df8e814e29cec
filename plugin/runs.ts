// Has a supervisor record its runs in the user's history.

import { addon, type FrontEnd, type Supervisor } from "./addon.ts";

let isHooked = false;

export function keepHistory(supervisor: Supervisor, frontEnd: FrontEnd): void {
  supervisor.keepHistory(frontEnd);
  if (!isHooked) process.once("exit", () => addon().storeRunsBeforeExit());
  isHooked = true;
}
