// Times one feature through the library, and prints its figures as JSON.
import { scenes } from './scenes.ts';
import { Site } from './site.ts';

const [scene = '', feature = '', facts = ''] = process.argv.slice(2);
const site = new Site(JSON.parse(facts));
const start = performance.now();
await scenes[scene].features[feature].library(site);
const ms = performance.now() - start;
await site.runtime.close();
console.log(JSON.stringify({ ms, 'peak MiB': process.resourceUsage().maxRSS / 1024 }));
