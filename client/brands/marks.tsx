/*! The brand marks are from @lobehub/icons-static-svg, MIT licence, (c) 2023 LobeHub. They are their owners' trademarks. */

import claude from "@lobehub/icons-static-svg/icons/claude.svg";
import codex from "@lobehub/icons-static-svg/icons/codex.svg";
import deepseek from "@lobehub/icons-static-svg/icons/deepseek.svg";
import gemini from "@lobehub/icons-static-svg/icons/gemini.svg";
import copilot from "@lobehub/icons-static-svg/icons/githubcopilot.svg";
import kilo from "@lobehub/icons-static-svg/icons/kilocode.svg";
import mistral from "@lobehub/icons-static-svg/icons/mistral.svg";
import opencode from "@lobehub/icons-static-svg/icons/opencode.svg";
import qwen from "@lobehub/icons-static-svg/icons/qwen.svg";
import type { ReactNode } from "react";

import type { RouteLabel } from "../channel.ts";
import { useRoutes } from "./routes.ts";

const PLAIN = "var(--dsw-alias-label-primary)";
const BRANDS = {
  claude: { svg: claude, colour: "#d97757" },
  codex: { svg: codex, colour: PLAIN },
  copilot: { svg: copilot, colour: PLAIN },
  deepseek: { svg: deepseek, colour: "#4d6bfe" },
  gemini: { svg: gemini, colour: "#3186ff" },
  kilo: { svg: kilo, colour: PLAIN },
  mistral: { svg: mistral, colour: "#fa520f" },
  opencode: { svg: opencode, colour: PLAIN },
  qwen: { svg: qwen, colour: "#7b61ff" },
};

export const markStyles = Object.entries(BRANDS)
  .map(([brand, { svg, colour }]) => {
    const mask = `url("data:image/svg+xml,${encodeURIComponent(svg)}") center / contain no-repeat`;
    return `[data-sv-brand="${brand}"]::before { background: ${colour}; mask: ${mask}; }`;
  })
  .join("\n");

/** The attributes that put an icon ahead of an element's text. */
export interface Mark {
  "data-sv-brand"?: string;
  "data-sv-monogram"?: string;
}

/** The preset decides; else the name does, unless it names two brands. Our other agents get a monogram. */
export function markOf({ id, name, preset, external }: RouteLabel): Mark {
  const named = (text: string) => Object.keys(BRANDS).filter((brand) => text.toLowerCase().includes(brand));
  const brands = [preset ?? "", id, name].map(named).find((found) => found.length > 0);
  if (brands?.length === 1) return { "data-sv-brand": brands[0] };
  return external ? { "data-sv-monogram": Array.from(name)[0]?.toUpperCase() } : {};
}

/** A route's icon and name, with the model if there is one. */
export function RouteName({ route, model }: { route: string; model?: string | null }): ReactNode {
  const label = useRoutes().labelOf(route);
  const text = model ? `${label.name} / ${model}` : label.name;
  return (
    <span className="sv-clip" title={text} {...markOf(label)}>
      {text}
    </span>
  );
}
