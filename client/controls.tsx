// Small controls that several pages share.

import { Button } from "@deepseek-ai/dsh-client-ui-primitives";
import type { ComponentProps, ReactNode } from "react";

import { Icon } from "./host/Icon.tsx";

/** While `inactive` it looks disabled but keeps the keyboard's focus, which a disabled button would drop. */
export function SmallButton({ inactive, onClick, ...rest }: ComponentProps<typeof Button> & { inactive?: boolean }): ReactNode {
  return (
    <Button
      size="sm"
      variant="outline"
      className="sv-button"
      aria-disabled={inactive}
      onClick={inactive ? undefined : onClick}
      {...rest}
    />
  );
}

export function IconButton({ icon, label, ...rest }: ComponentProps<"button"> & { icon: string; label: string }): ReactNode {
  return (
    <button type="button" className="sv-icon-button" aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

export function ErrorText({ children, id }: { children?: ReactNode; id?: string }): ReactNode {
  return children ? (
    <p className="sv-error" role="alert" id={id}>
      {children}
    </p>
  ) : null;
}
