programs += executable('kqdispatch',
  'checks.c', 'debugfs.c', 'feed.c', 'main.c', 'options.c', 'plan.c', 'replay.c', 'report_json.c',
  'report_table.c', 'work.c',
  c_args: strict_args,
  dependencies: [common_dep, dumps_dep],
  install: true)
