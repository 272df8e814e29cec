// dsh 0.1.0 to 0.1.5.

import type { Line } from "../line.ts";

export const v01: Line = {
  name: "0.1",
};
