dumps_inc = include_directories('..')
dumps_sources = files('dmesg.c', 'dumps.c', 'hqds.c', 'join.c', 'lines.c', 'live.c', 'mqds.c',
                      'reader.c', 'registers.c', 'rls.c', 'umr.c')
dumps_dep = declare_dependency(
  link_with: static_library('dumps', dumps_sources, include_directories: dumps_inc,
                            c_args: strict_args),
  include_directories: dumps_inc)
