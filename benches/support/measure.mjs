// Sampling, and the wording of figures.
import { setTimeout as sleep } from "node:timers/promises";

/**
 * Runs every side once a round, each round starting with the next side, and gives each side's samples.
 * `pauseMs` lets the work that a side does after its turn end before the next one is timed.
 */
export async function interleave(sides, { rounds, warmUp = 1, pauseMs = 20 }) {
  const names = Object.keys(sides);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const index of names.keys()) {
      const name = names[(round + index) % names.length];
      if (pauseMs) await sleep(pauseMs);
      const sample = await sides[name](round);
      if (round >= warmUp) samples[name].push(sample);
    }
  }
  return samples;
}

export const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** One field of every side's samples. */
export const field = (samples, name) => mapValues(samples, (list) => list.map((sample) => sample[name]));

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

function quantile(values, share) {
  const [sorted, at] = [values.toSorted((a, b) => a - b), share * (values.length - 1)];
  return sorted[Math.floor(at)] + (sorted[Math.ceil(at)] - sorted[Math.floor(at)]) * (at % 1);
}

export const median = (values) => quantile(values, 0.5);

export function number(value) {
  const digits = Math.abs(value) < 1 ? 2 : Math.abs(value) < 100 ? 1 : 0;
  return value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

export const figure = (values, unit = "ms") =>
  `${number(median(values))} ${unit} (${number(quantile(values, 0.25))}–${number(quantile(values, 0.75))})`;

export const gain = (theirs, ours, unit = "ms") =>
  `${number(median(theirs) / median(ours))}x, ${number(median(theirs) - median(ours))} ${unit} saved`;

export const excess = (ours, limit) => `${number(median(ours) - median(limit))} ms`;

export const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);

export function heading(...cells) {
  row(...cells);
  console.log(`|${"---|".repeat(cells.length)}`);
}
