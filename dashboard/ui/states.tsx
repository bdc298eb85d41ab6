import type { ReactNode } from "react";
import { type Resource, refreshAll } from "../http/use-resource.ts";
import { Icon } from "./icon.tsx";

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Problem({ message, children }: { message?: string | null; children?: ReactNode }): ReactNode {
  if (!message) return null;
  return (
    <div className="notice bad" role="alert">
      <Icon name="alert" />
      <p dir="auto">{message}</p>
      {children}
    </div>
  );
}

/** Draws a resource once it is there, under its error if the latest reading failed. */
export function Loaded<T>({ of, children }: { of: Resource<T>; children(data: T): ReactNode }): ReactNode {
  if (of.data === undefined && !of.error)
    return <div className="loading" role="status" aria-label="Loading" />;
  return (
    <>
      {of.error?.status === 404 && of.data === undefined ? (
        <Empty title="Not found">It may have been deleted or pruned, or belong to another profile.</Empty>
      ) : (
        <Problem message={of.error?.message}>
          <button type="button" onClick={refreshAll}>
            Try again
          </button>
        </Problem>
      )}
      {of.data !== undefined && children(of.data)}
    </>
  );
}
