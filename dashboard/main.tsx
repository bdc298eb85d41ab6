import { createRoot } from "react-dom/client";
import { App } from "./frame/app.tsx";
import { applyTheme } from "./frame/theme.ts";
import "./styles/all.css";

applyTheme();
createRoot(document.getElementById("app") as HTMLElement).render(<App />);
