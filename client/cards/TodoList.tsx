// An agent's todo list, as it stood after one change.

import type { ReactNode } from "react";

import type { Todo, TodoStatus } from "../../napi/generated/events.ts";
import { usePage } from "../page.ts";

const MARKS: Record<TodoStatus, string> = { pending: "○", inProgress: "◐", completed: "●", cancelled: "×" };

export function TodoList({ todos }: { todos: Todo[] }): ReactNode {
  const { t } = usePage();
  return (
    <ul className="sv-panel sv-todos">
      {todos.map(({ text, status }, index) => (
        <li key={index} data-status={status}>
          <span role="img" aria-label={t(`todo.${status}`)}>
            {MARKS[status]}
          </span>
          <span>{text}</span>
        </li>
      ))}
    </ul>
  );
}

/** How far the list has got, and what is being done. */
export function progressOf(todos: Todo[]): string {
  const done = todos.filter(({ status }) => status === "completed").length;
  return [`${done}/${todos.length}`, todos.find(({ status }) => status === "inProgress")?.text].filter(Boolean).join(" · ");
}
