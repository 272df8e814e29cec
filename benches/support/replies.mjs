// What the scripted agent says to `ACT COUNT`, for it and for those who check its replies.

const WORDS = { deltas: (n) => `word${n} `, paced: (n) => `word${n} `, cjk: (n) => `第${n}个词，"好"😀\n` };

export const piece = (act, n) => WORDS[act](n);

/** The last `ACT COUNT` of a prompt. */
export function order(prompt) {
  const [, act = "none", count = 0] = /([a-z]+) (\d+)\s*$/.exec(prompt.slice(-40)) ?? [];
  return { act, count: Number(count) };
}

export function replyTo(prompt) {
  const { act, count } = order(prompt);
  return act in WORDS ? Array.from({ length: count }, (_, n) => piece(act, n)).join("") : `ran ${count}`;
}
