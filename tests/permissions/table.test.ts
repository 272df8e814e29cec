// The permission table for the commands of the five real CLIs.
import { PRESETS, startMock } from "../support/index.ts";
import { confinedCases } from "./confined.ts";

const mock = await startMock();
for (const preset of PRESETS) confinedCases(mock, preset);
