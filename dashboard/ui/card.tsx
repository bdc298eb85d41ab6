import type { ReactNode } from "react";

interface Props {
  title: string;
  /** Opposite the title. */
  aside?: ReactNode;
  /** The content runs to the card's edges, as rows do. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, aside, flush, children }: Props): ReactNode {
  return (
    <section className="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      <div className={flush ? undefined : "card-body"}>{children}</div>
    </section>
  );
}
