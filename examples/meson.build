executable('placement', 'placement.c', c_args: strict_args, dependencies: kq_shared_dep)
