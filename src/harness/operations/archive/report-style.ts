export const STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#fff, #17181c); --sunken: light-dark(#f6f6f8, #101114);
  --line: light-dark(#e2e2e8, #2e3038); --text: light-dark(#1b1d24, #e9eaee);
  --muted: light-dark(#626673, #999daa); --accent: light-dark(#4d49cb, #a3a6ff);
  --good: light-dark(#17703f, #62cd90); --warn: light-dark(#8f5408, #e8b15c);
  --bad: light-dark(#b92c29, #ff8d86);
}
* { box-sizing: border-box; }
body {
  max-width: 980px; margin: 0 auto; padding: 48px 24px; background: var(--page); color: var(--text);
  font: 14px/1.55 Inter, system-ui, sans-serif; overflow-wrap: anywhere;
}
h1 { margin: 4px 0 12px; font-size: 24px; line-height: 1.3; white-space: pre-wrap; }
h2 { margin: 40px 0 12px; font-size: 16px; }
h3 { margin: 0; font-size: 14px; }
p { margin: 4px 0; white-space: pre-wrap; }
a { color: var(--accent); text-decoration: none; }
code, pre { font: 12px/1.6 "JetBrains Mono", ui-monospace, monospace; }
pre { margin: 4px 0; padding: 8px 12px; border-radius: 6px; background: var(--sunken); white-space: pre-wrap; }
small, time, dt, th, summary, i { color: var(--muted); font-size: 12px; font-weight: 400; }
td small { display: block; }
summary { cursor: pointer; margin-top: 4px; }
mark { padding: 0 3px; border: 1px solid; border-radius: 3px; background: none; color: var(--warn); font-size: 11px; }
dl { display: grid; grid-template-columns: 130px 1fr; gap: 4px 16px; align-items: baseline; margin: 8px 0; }
dd { margin: 0; min-width: 0; white-space: pre-wrap; }
header dl { margin-top: 20px; padding: 16px; border: 1px solid var(--line); border-radius: 10px; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 8px 16px 8px 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: baseline; }
th, time, .state { white-space: nowrap; }
ol { margin: 0; padding: 0; list-style: none; }
li { display: grid; grid-template-columns: 72px minmax(0, 1fr); align-items: baseline; padding: 8px 0; }
article { padding: 12px 16px; border: 1px solid var(--line); border-radius: 10px; }
li:target article { border-color: var(--accent); }
.state {
  padding: 2px 8px; border-radius: 10px; color: var(--muted); font-size: 12px; font-weight: 500;
  background: color-mix(in srgb, currentColor 8%, transparent);
}
h3 .state { float: right; }
.succeeded { color: var(--good); }
.waiting, .awaiting_approval, .unknown { color: var(--warn); }
.failed, .rejected { color: var(--bad); }
footer { margin-top: 40px; padding-top: 16px; border-top: 1px solid var(--line); }
@media print { body { padding: 0; } li, tr { break-inside: avoid; } }
`;
