import type { ReactNode } from "react";
import { useTitle } from "../frame/route.ts";
import { Icon } from "./icon.tsx";

interface Props {
  title: string;
  about?: ReactNode;
  back?: { to: string; name: string };
  /** The page's controls. */
  children?: ReactNode;
}

export function PageHead({ title, about, back, children }: Props): ReactNode {
  useTitle(title);
  return (
    <header className="page-head">
      <div>
        {back && (
          <a className="back" href={back.to}>
            <Icon name="back" />
            {back.name}
          </a>
        )}
        <h1 dir="auto">{title}</h1>
        {about && <div className="about">{about}</div>}
      </div>
      <div className="controls">{children}</div>
    </header>
  );
}
