common_inc = include_directories('.')
common_lib = static_library('kqtools',
  'cli.c', 'file.c', 'message.c', 'number.c', 'result.c', 'table.c', 'text.c',
  c_args: strict_args,
  dependencies: [json_dep, math_dep])
common_dep = declare_dependency(link_with: common_lib, include_directories: common_inc,
                                dependencies: [json_dep, math_dep])
