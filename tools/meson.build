json_dep = dependency('json-c')

subdir('kqsim')
subdir('common')
subdir('kqinfo')
subdir('kqdispatch')
subdir('kqhqd')
subdir('kqlab')
