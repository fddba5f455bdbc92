import fs from 'node:fs';
import path from 'node:path';
import { runAgainst } from '../../../tools/mcp/testing/servers.ts';

export const RAW_SERVER = { args: [path.join(import.meta.dirname, 'raw-server.js')] };
export const ID = '1234567890123456789';
export const NUMBERS = `{"id":${ID},"ratio":0.${ID},"huge":1e400}`;

export const respondWith = (body) => ['respond', { body }];
export const respondStructured = (json) =>
  respondWith(`"result":{"content":[],"structuredContent":${json}}`);

export const setUpRawRun = (turns, options = {}, server = RAW_SERVER) =>
  runAgainst(server, { respond: 'read', ask: 'read', update: 'write' }, turns, options);

export const readCalls = ({ folder }) => fs.readFileSync(path.join(folder, 'calls'), 'utf8');
