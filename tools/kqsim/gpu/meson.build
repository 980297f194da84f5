gpu_dep = declare_dependency(include_directories: '.')
