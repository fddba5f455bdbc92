// Runs the shell script in argv[2] as a process tree. Prints the tree's record, then its output.
import { startTree } from '../tree.ts';

const tree = await startTree({
  file: '/bin/sh',
  args: ['-c', process.argv[2]],
  cwd: '/',
  env: { PATH: '/usr/bin:/bin' },
});
console.log(JSON.stringify(tree.process));
tree.stdout.pipe(process.stdout);
