import type { ScriptedReply } from "../test/support/scripted-model.ts";

// Invented files, questions and model replies for bench/sample-home.ts.

const filler = (line: string, times: number) => `${line}\n`.repeat(times);

export const FILES = {
  "contracts/hosting.md": `# Hosting agreement\n\nRenews on 1 March. Notice period: 60 days.\n${filler("The provider keeps the service available and reports each outage within a day.", 240)}`,
  "contracts/storage.md": `# Storage agreement\n\nEgress is billed at $0.09 a GB.\n${filler("Stored objects are replicated across three zones.", 160)}`,
  "reports/december.csv": `service,usd\negress,4120\ncompute,2890\n${filler("storage,610", 400)}`,
  "docs/refunds.md": `# Refunds\n\nA refund takes 5 working days.\n${filler("Refunds go back to the card that paid.", 120)}`,
  "src/retry.ts": "export const ATTEMPTS = 3;\nexport const DELAY_MS = 200;\n",
};

const call = (name: string, args: object) => ({ name, args });
const calls = (...toolCalls: { name: string; args: object }[]): ScriptedReply => ({ toolCalls });
const read = (path: string) => call("read_file", { path });
const search = (query: string) => call("search_files", { query });
const web = (query: string) => call("web_search", { query });

export interface Task {
  question: string;
  replies: ScriptedReply[];
}

const egressPrices = calls(web("object storage egress price per GB"));
const billResearch = [
  calls(call("make_plan", { goal: "Explain the December bill" })),
  {
    json: {
      goal: "Explain the December bill",
      steps: ["Read the report and the contract", "Compare list prices"],
    },
  },
  calls(read("reports/december.csv"), read("contracts/storage.md")),
  egressPrices,
];

export const BILL: Task = {
  question: "Why did our cloud bill jump in December, and is the egress price fair?",
  replies: [
    ...billResearch,
    {
      text: "**Egress** explains the jump: it is now the largest line (`reports/december.csv:2`).\n\n| Service | December |\n|---|---|\n| Egress | $4,120 |\n| Compute | $2,890 |\n\nThe contract bills **$0.09 a GB** (`contracts/storage.md:3`), while list prices start at $0.05, so it is worth renegotiating.",
    },
    { json: { passed: true } },
  ],
};

/** The same question on a night when the search engine is down. */
export const BILL_WITHOUT_SEARCH: Task = {
  ...BILL,
  replies: [...billResearch, ...Array(6).fill(egressPrices)],
};

export const EVERYDAY: Task[] = [
  BILL,
  {
    question: "When does the hosting contract renew, and how much notice do we need to give?",
    replies: [
      calls(search("hosting renewal notice")),
      calls(read("contracts/hosting.md")),
      { text: "It renews on **1 March**, with **60 days** of notice (`contracts/hosting.md:3`)." },
    ],
  },
  {
    question: "كم يستغرق استرداد المبلغ حسب سياستنا؟",
    replies: [
      calls(read("docs/refunds.md")),
      {
        text: "يستغرق الاسترداد **خمسة أيام عمل**، بحسب الملف `docs/refunds.md`.\n\n- يعود المبلغ إلى البطاقة نفسها.\n- لا تذكر السياسة أي رسوم.",
      },
    ],
  },
  {
    question: "Which contracts do we have on file?",
    replies: [
      calls(call("list_files", { path: "contracts" })),
      { text: "Two:\n\n1. `hosting.md`\n2. `storage.md`" },
    ],
  },
  {
    question: "What do other providers charge for egress?",
    replies: [
      egressPrices,
      { text: "List prices run from $0.05 to $0.12 a GB ([source](https://example.com/prices))." },
    ],
  },
  {
    question: "How many times does the payment client retry?",
    replies: [
      calls(search("retry attempts")),
      calls(read("src/retry.ts")),
      { text: "Three times, 200 ms apart:\n\n```ts\nexport const ATTEMPTS = 3;\n```" },
    ],
  },
  {
    question: "Draft a two-line reply to a customer whose refund is late",
    replies: [{ text: "> We are sorry for the wait. Your refund is on its way to your card." }],
  },
];

export const FAILING: Task[] = [
  {
    question: "Summarise the November report for the board",
    replies: [
      calls(read("reports/november.csv")),
      { status: 400, error: "The request was refused by the provider." },
    ],
  },
  {
    question: "List every clause in the hosting contract",
    replies: [
      calls(read("contracts/hosting.md")),
      { text: "1. Renewal on 1 March\n2. Notice of", finish: "length" },
    ],
  },
];

export const GATED: Task[] = [
  {
    question: "Check how large the reports folder is",
    replies: [
      calls(call("shell", { command: "du -sh reports" })),
      { text: "It is a few kilobytes." },
      { json: { passed: true } },
    ],
  },
  {
    question: "Raise the payment client's retries to five",
    replies: [
      calls(read("src/retry.ts")),
      calls(call("edit_file", { path: "src/retry.ts", old: "ATTEMPTS = 3", new: "ATTEMPTS = 5" })),
    ],
  },
];
