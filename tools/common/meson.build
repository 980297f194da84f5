common_deps = [get_variable('kq_dep', declare_dependency(include_directories: public_inc)), json_dep, math_dep]
common_inc = include_directories('.')
common_lib = static_library('kqtools',
  'cli.c', 'device.c', 'file.c', 'machine.c', 'mask.c', 'message.c', 'number.c', 'result.c',
  'table.c', 'text.c',
  c_args: strict_args,
  dependencies: common_deps)
common_dep = declare_dependency(link_with: common_lib, include_directories: common_inc,
                                dependencies: common_deps)

subdir('dumps')
