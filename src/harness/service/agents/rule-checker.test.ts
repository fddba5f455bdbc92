import { expect, test } from 'vitest';
import { parseConfig } from '../../config/document.ts';
import { createRuntime } from '../../runtime/runtime.ts';
import { tempFolder } from '../../testing/harness.ts';
import { findConfigProblems } from './config-problems.ts';
import { RuleChecker } from './rule-checker.ts';

const CONFIG = `{
  "schemaVersion": 1,
  "provider": { "mode": "fixture" },
  "policy": { "rules": [
    { "tool": "files.write_file", "action": "deny" },
    { "tool": "files.write", "arguments": { "file": "*.md" }, "action": "ask" },
    { "tool": "files.lsit_directory", "action": "allow" },
    { "tool": "files.read", "arguments": { "path": ".env" }, "action": "ask" }
  ] },
  "mcp": [{
    "binding": "files", "command": "reins", "args": ["mcp-workspace", "--root", "."], "discover": true,
    "tools": [
      { "name": "files.write", "remoteName": "write_file", "effect": "write" },
      { "name": "files.read", "remoteName": "read_file", "effect": "read", "enabled": false }
    ]
  }]
}`;

test("a rule's problem is on its line, and more are found once its server has been listed", async () => {
  const workingDir = tempFolder();
  const ruleChecker = new RuleChecker();
  const findProblems = () => findConfigProblems(CONFIG, ruleChecker, workingDir);
  const misnamed = {
    line: 5,
    severity: 'error',
    message: expect.stringContaining('"files.write"'),
  };
  expect(await findProblems()).toMatchObject([misnamed]);

  const config = parseConfig(CONFIG, 'agent.json');
  const findings = await createRuntime().check({ config, workingDir });
  // A rule for a disabled tool is not a problem.
  expect(findings[0].facts.flatMap(({ ruleIndex }) => ruleIndex ?? [])).toEqual([0, 1, 2]);
  expect(findings.at(-1).ok).toBe(true);
  ruleChecker.recordTools(config.mcp[0], findings.at(-1).tools);
  expect(await findProblems()).toMatchObject([
    misnamed,
    { line: 6, severity: 'error', message: expect.stringContaining('takes "file"') },
    { line: 7, severity: 'warning', message: expect.stringContaining('files.list_directory') },
  ]);
});
