import { createRoot } from "react-dom/client";
import { App } from "./frame/app.tsx";
import { applyTheme } from "./frame/theme.ts";
import { PROOF } from "./http/request.ts";
import "./styles/all.css";

// Tabs share one login, so when another signs in to a different profile, this one must not go on under the old name.
addEventListener("storage", ({ key }) => key === PROOF && location.reload());

applyTheme();
createRoot(document.getElementById("app") as HTMLElement).render(<App />);
