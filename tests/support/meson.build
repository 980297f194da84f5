check_dep = declare_dependency(
  link_with: static_library('check', 'check.c', dependencies: cunit_dep),
  include_directories: '.',
  dependencies: cunit_dep)

python = find_program('python3')
# test(name, python, args: [tap, files('test_x.py')], kwargs: tap_test, suite: ...)
tap = files('tap.py')
tap_test = {
  'protocol': 'tap',
  'timeout': 300,
  'depends': programs,
  'env': {'KQ_BUILD': meson.project_build_root(), 'KQ_CLANG': gpu_clang,
          'PYTHONDONTWRITEBYTECODE': '1'},
}
