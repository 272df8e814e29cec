// The components of dsh that we use. The page supplies the module at run time.

declare module "@deepseek-ai/dsh-client-ui-primitives" {
  import type { ButtonHTMLAttributes, FC, ReactElement, ReactNode } from "react";

  export const Button: FC<
    ButtonHTMLAttributes<HTMLButtonElement> & { variant?: "primary" | "ghost" | "outline"; size?: "md" | "sm"; icon?: ReactNode }
  >;
  export const DisclosureRow: FC<{
    icon: ReactNode;
    title: string;
    open: boolean;
    expandable: boolean;
    onToggle(): void;
    expandOnRowClick?: boolean;
    keepContentWhenOpen?: boolean;
    collapsedContent?: ReactNode;
    rowClassName?: string;
    titleClassName?: string;
    children?: ReactNode;
  }>;
  export const Modal: FC<{
    open: boolean;
    onClose(): void;
    title: string;
    headless?: boolean;
    className?: string;
    children?: ReactNode;
  }>;
  export const StateDot: FC<{ state: "done" | "warning" | "ongoing" | "error" }>;
  export const TerminalBlock: FC<{
    command: string;
    cwd?: string;
    home?: string;
    output?: string;
    exitCode?: number;
    running?: boolean;
    maxLines?: number;
    className?: string;
    labels: Record<string, string | ((value: never) => string)>;
  }>;
  export const Tooltip: FC<{ label: string; disabled?: boolean; delayMs?: number; children: ReactElement }>;
  export function writeClipboard(text: string): Promise<boolean>;
}
