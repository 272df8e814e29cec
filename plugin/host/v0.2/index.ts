// dsh 0.2.

import type { Line } from "../line.ts";

export const v02: Line = {
  name: "0.2",
};
