# KQ_FULL=1 runs these at full size: see docs/robustness.md.
robustness_kernels = custom_target('robustness-kernels',
  input: 'kernels/kernels.c',
  output: 'robustness-kernels.c',
  depend_files: 'kernels/kernels.h',
  command: [embed_kernels[0], gpu_clang, 'gfx906 gfx942', 'test_kernels', '@INPUT@', '@OUTPUT@',
            '-ffreestanding'])
robustness_dep = declare_dependency(
  link_with: static_library('robustness', 'rig.c', 'traffic.c', robustness_kernels,
                            dependencies: [kq_dep, check_dep]),
  dependencies: [kq_dep, check_dep, threads_dep])

foreach name, gpus : {'ring': ['mi50'], 'threads': ['mi50'], 'cycles': ['mi50', 'mi300x-cpx']}
  sim_options = []
  foreach gpu : gpus
    sim_options += ['--gpu', gpu]
  endforeach
  test('robustness-' + name, kqsim,
       args: [sim_options, '--', executable('test_' + name, 'test_@0@.c'.format(name),
                                            dependencies: robustness_dep)],
       env: {'GLIBC_TUNABLES': 'glibc.malloc.tcache_count=0'},
       protocol: 'tap', timeout: 300, suite: ['quick', 'robustness'])
endforeach
