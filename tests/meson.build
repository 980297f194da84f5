# Suites: "quick" is what ./test.sh runs; "peers", "vm" and "slow" need ./test.sh --all.
subdir('support')
subdir('isa')
subdir('gpu')
subdir('sim')
subdir('unit')
subdir('library')
subdir('api')
subdir('cli')
subdir('peers')
subdir('vm')
subdir('bench')
subdir('fuzz')
subdir('install')
subdir('robustness')

test('lint', files('../scripts/lint'), env: {'BUILD_DIR': meson.project_build_root()},
     suite: 'slow', timeout: 1200, priority: 100)
