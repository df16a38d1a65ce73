// What a user can ask of the run. An action that has a `title` is confirmed in a dialog first.

const path = (action, name) => (name ? `actions/${action}/${encodeURIComponent(name)}` : `actions/${action}`);

export const cancel = () => ({
  path: path('cancel'),
  title: 'Stop the pipeline?',
  verb: 'Stop',
  done: 'The pipeline is stopping.',
  lines: ['It commits what it has read, and the job ends. It cannot be started again from here.', 'A Postgres source keeps its log until the pipeline runs again.'],
});

export const restart = (worker) => ({
  path: path('restart', worker.name),
  title: `Restart ${worker.name}?`,
  verb: 'Restart',
  done: 'The worker is restarting.',
  lines: ['All workers reconnect and continue from the last commit, so nothing is lost.', 'If an append table is being copied, its copy starts over.'],
});

export const resync = (table) => ({
  path: path('resync', table.target),
  title: `Copy ${table.target} again?`,
  verb: 'Copy again',
  done: table.state === 'paused' ? 'The copy begins when the table is unpaused.' : 'The copy is about to begin.',
  lines: [
    `All of ${table.source} is read again. Readers see the old rows until the copy is complete.`,
    table.write_mode === 'upsert' ? 'The other tables keep streaming.' : 'This is an append table: its history is replaced by the current rows of the source.',
  ],
});

// Without a target, each of these is for all tables.

export const pause = (target) => ({
  path: path('pause', target),
  title: `Pause ${target ?? 'all tables'}?`,
  verb: 'Pause',
  done: `Pausing ${target ?? 'all tables'}.`,
  lines: [
    'A paused table stays at its last commit until you unpause it, even if the pipeline restarts.',
    'Meanwhile a Postgres source keeps the log that the table has yet to read, which takes disk space.',
  ],
});

export const unpause = (target) => ({ path: path('unpause', target), done: `Unpausing ${target ?? 'all tables'}.` });

export const retry = (target) => ({ path: path('retry', target), done: `Trying ${target ?? 'all failed tables'} again.` });
